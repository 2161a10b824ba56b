// Command redsync adds one to a counter under a redsync mutex, or gives up. A stall can outlast the lease.
package main

import (
	"context"
	"errors"
	"fmt"
	"log"
	"os"

	"github.com/go-redsync/redsync/v4"
	"github.com/go-redsync/redsync/v4/redis/goredis/v9"
	"github.com/redis/go-redis/v9"
)

func main() {
	options, err := redis.ParseURL(os.Getenv("REDIS_URL"))
	if err != nil {
		log.Fatal(err)
	}
	ctx, client := context.Background(), redis.NewClient(options)
	mutex := redsync.New(goredis.NewPool(client)).NewMutex("lock", redsync.WithTries(1), redsync.WithTimeoutFactor(0.9))
	if mutex.Lock() != nil {
		fmt.Println(false)
		return
	}
	count, err := client.Get(ctx, "counter").Int()
	if err == nil || errors.Is(err, redis.Nil) {
		err = client.Set(ctx, "counter", count+1, 0).Err()
	}
	if err != nil {
		log.Fatal(err)
	}
	_, _ = mutex.Unlock() // the lease may have expired
}
