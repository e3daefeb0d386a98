apiVersion: apps/v1
kind: Deployment
metadata:
  name: intentd-replicas
spec:
  selector:
    matchLabels: {app: intentd-replicas}
  strategy:
    rollingUpdate: {maxUnavailable: 0, maxSurge: 1}
  template:
    metadata:
      labels: {app: intentd-replicas}
    spec:
      # The service `intentd` would otherwise set INTENTD_PORT to a URL.
      enableServiceLinks: false
      automountServiceAccountToken: false
      terminationGracePeriodSeconds: 30
      securityContext:
        runAsNonRoot: true
        seccompProfile: {type: RuntimeDefault}
      topologySpreadConstraints:
        - maxSkew: 1
          topologyKey: kubernetes.io/hostname
          whenUnsatisfiable: ScheduleAnyway
          labelSelector:
            matchLabels: {app: intentd-replicas}
      containers:
        - name: intentd
          image: intentd
          envFrom:
            - secretRef: {name: intentd}
          env:
            - {name: INTENTD_LOG_FORMAT, value: json}
            - {name: INTENTD_BOT_MEMORY, value: "4096"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: "2", memory: 8Gi}
            limits: {cpu: "2", memory: 8Gi}
          startupProbe:
            grpc: {port: 50051}
            periodSeconds: 2
            failureThreshold: 150
          readinessProbe:
            grpc: {port: 50051}
            periodSeconds: 2
            timeoutSeconds: 2
          livenessProbe:
            httpGet: {path: /healthz, port: http}
            timeoutSeconds: 5
            failureThreshold: 6
          lifecycle:
            # Until the proxies have seen it leave DNS.
            preStop:
              exec: {command: [sleep, "10"]}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
---
# Headless, so that the proxies see every replica.
apiVersion: v1
kind: Service
metadata:
  name: intentd-replicas
spec:
  clusterIP: None
  selector: {app: intentd-replicas}
  ports:
    - {name: grpc, port: 50051}
    - {name: http, port: 8080}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata:
  name: intentd-replicas
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: intentd-replicas}
  minReplicas: 3
  maxReplicas: 100
  metrics:
    - type: Resource
      resource:
        name: cpu
        target: {type: Utilization, averageUtilization: 60}
  behavior:
    # Each change moves some bots to a replica that has to load them.
    scaleDown: {stabilizationWindowSeconds: 600}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: intentd-replicas
spec:
  maxUnavailable: 1
  selector:
    matchLabels: {app: intentd-replicas}
