// Command goredis adds one to a counter under WATCH, with go-redis.
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/redis/go-redis/v9"
)

func main() {
	options, err := redis.ParseURL(os.Getenv("REDIS_URL"))
	if err != nil {
		log.Fatal(err)
	}
	ctx, client := context.Background(), redis.NewClient(options)
	incrementCounter := func(tx *redis.Tx) error {
		count, err := tx.Get(ctx, "counter").Int()
		if err != nil && !errors.Is(err, redis.Nil) {
			return err
		}
		_, err = tx.TxPipelined(ctx, func(pipe redis.Pipeliner) error { return pipe.Set(ctx, "counter", count+1, 0).Err() })
		return err
	}
	for err = redis.TxFailedErr; errors.Is(err, redis.TxFailedErr); {
		err = client.Watch(ctx, incrementCounter, "counter")
	}
	if err != nil {
		log.Fatal(err)
	}
}
