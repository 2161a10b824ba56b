//go:build redis

// Record plays cases, written as transcript.ParseLines reads them, on real Redis. It prints the replies and where
// the engine differs. Given a file, it also saves the cases there, in place of those with the same names.
//
//	go run -tags redis ./engine/transcript/record [-quiet] [-topology NAME] [FILE.jsonl] < cases.txt
package main

import (
	"errors"
	"flag"
	"fmt"
	"io"
	"io/fs"
	"log"
	"os"
	"slices"

	"txlab/engine/transcript"
)

// topology starts the same servers in the engine and in Redis.
type topology struct {
	newEngine   func() transcript.Target
	launchRedis func() (transcript.Target, error)
}

var topologies = map[string]topology{
	"standalone": {func() transcript.Target { return transcript.NewEngine() }, func() (transcript.Target, error) { return transcript.LaunchRedis() }},
	"replicas":   {func() transcript.Target { return transcript.NewReplicatedEngine() }, func() (transcript.Target, error) { return transcript.LaunchReplicatedRedis() }},
	"cluster":    {func() transcript.Target { return transcript.NewClusterEngine() }, func() (transcript.Target, error) { return transcript.LaunchClusterNode() }},
}

func main() {
	log.SetFlags(0)
	quiet := flag.Bool("quiet", false, "print only where the engine differs")
	topologyName := flag.String("topology", "standalone", "the servers: standalone, cluster or replicas")
	flag.Parse()
	servers, isKnown := topologies[*topologyName]
	if !isKnown {
		log.Fatalf("there is no topology %q", *topologyName)
	}
	if err := run(flag.Arg(0), servers, *quiet); err != nil {
		log.Fatal(err)
	}
}

func run(path string, servers topology, quiet bool) error {
	text, err := io.ReadAll(os.Stdin)
	if err != nil {
		return err
	}
	cases, err := transcript.ParseLines(string(text))
	if err != nil {
		return err
	}
	for i := range cases {
		if err := recordCase(&cases[i], servers); err != nil {
			return err
		}
		if !quiet {
			formatReply(cases[i])
		}
	}
	if path != "" {
		if err := mergeCases(path, cases); err != nil {
			return err
		}
	}
	for _, c := range cases {
		engine := servers.newEngine()
		for _, difference := range c.FindDifferences(transcript.Play(engine, c.Steps)) {
			fmt.Printf("DIFFERS %s, %s\n", c.Name, difference)
		}
		engine.Stop()
	}
	return nil
}

// recordCase plays a case twice, so that a reply which needs a normalization rule is found now and not by a later test.
func recordCase(c *transcript.Case, servers topology) error {
	for range 2 {
		redis, err := servers.launchRedis()
		if err != nil {
			return err
		}
		replies := transcript.Play(redis, c.Steps)
		redis.Stop()
		if last := len(replies) - 1; replies[last] == transcript.NoReply {
			return fmt.Errorf("%s: Redis does not answer step %d: %s", c.Name, last, c.Line(last))
		}
		if c.Replies == nil {
			c.Replies = replies
		}
		for _, difference := range c.FindDifferences(replies) {
			fmt.Printf("VARIES in Redis, and needs a rule: %s, %s\n", c.Name, difference)
		}
	}
	return nil
}

func formatReply(c transcript.Case) {
	fmt.Println("#", c.Name)
	for i, reply := range c.Replies {
		fmt.Printf("%.150s => %.1000q\n", c.Line(i), reply)
	}
}

func mergeCases(path string, cases []transcript.Case) error {
	saved, err := transcript.Load(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	for _, c := range cases {
		if i := slices.IndexFunc(saved, func(old transcript.Case) bool { return old.Name == c.Name }); i >= 0 {
			saved[i] = c
		} else {
			saved = append(saved, c)
		}
	}
	return transcript.Save(path, saved)
}
