// Teaches a bot two intents, and classifies the arguments. docs/other-languages.md has the steps.
package main

import (
	"context"
	"fmt"
	"log"
	"os"
	"time"

	"google.golang.org/grpc"
	"google.golang.org/grpc/metadata"
	"google.golang.org/protobuf/proto"

	pb "intentd/v1"
)

const bot = "go-example"

func main() {
	address := os.Getenv("INTENTD_ADDRESS")
	if address == "" {
		address = "localhost:50051"
	}
	// These two names work from gRPC 1.33, which Debian has, to the present.
	connection, err := grpc.Dial(address, grpc.WithInsecure())
	check(err)
	defer connection.Close()
	client := pb.NewIntentServiceClient(connection)

	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	defer cancel()
	ctx = metadata.AppendToOutgoingContext(ctx, "intentd-bot", bot)
	if key := os.Getenv("INTENTD_API_KEY"); key != "" {
		ctx = metadata.AppendToOutgoingContext(ctx, "authorization", "Bearer "+key)
	}

	written, err := client.UpsertIntents(ctx, &pb.UpsertIntentsRequest{
		BotId:    bot,
		Language: proto.String("en"),
		Intents: []*pb.Intent{
			{Name: "track", Examples: []string{"where is my order", "has my parcel shipped"}},
			{Name: "refund", Examples: []string{"I want my money back", "can I get a refund"}},
		},
	})
	check(err)

	for _, text := range os.Args[1:] {
		request := &pb.ClassifyRequest{BotId: bot, Text: text, MinRevision: written.Result.Revision}
		answer, err := client.Classify(ctx, request)
		check(err)
		if answer.OutOfDomain {
			fmt.Printf("%s -> out of domain\n", text)
		} else {
			fmt.Printf("%s -> %s\n", text, answer.GetIntent())
		}
	}
}

func check(err error) {
	if err != nil {
		log.Fatal(err)
	}
}
