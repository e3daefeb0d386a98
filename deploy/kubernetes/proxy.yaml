apiVersion: apps/v1
kind: Deployment
metadata:
  name: intentd-proxy
spec:
  replicas: 2
  selector:
    matchLabels: {app: intentd-proxy}
  template:
    metadata:
      labels: {app: intentd-proxy}
    spec:
      automountServiceAccountToken: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 99
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: haproxy
          image: haproxy:3.0
          args: [haproxy, -f, /etc/intentd/routing.cfg, -f, /etc/intentd/replicas.cfg]
          env:
            - name: NAMESPACE
              valueFrom:
                fieldRef: {fieldPath: metadata.namespace}
            # In full, since HAProxy ignores search domains.
            - {name: REPLICAS, value: "intentd-replicas.$(NAMESPACE).svc.cluster.local"}
          ports:
            - {name: grpc, containerPort: 50051}
            - {name: http, containerPort: 8080}
          resources:
            requests: {cpu: 250m, memory: 256Mi}
            limits: {memory: 512Mi}
          readinessProbe:
            httpGet: {path: /healthz, port: http}
          livenessProbe:
            tcpSocket: {port: grpc}
          volumeMounts:
            - {name: config, mountPath: /etc/intentd, readOnly: true}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
      volumes:
        - name: config
          configMap: {name: intentd-proxy}
---
apiVersion: v1
kind: Service
metadata:
  name: intentd
spec:
  selector: {app: intentd-proxy}
  ports:
    - {name: grpc, port: 50051, appProtocol: grpc}
    - {name: http, port: 8080}
