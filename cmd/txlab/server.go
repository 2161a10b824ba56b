package main

import (
	"fmt"
	"runtime"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"txlab/cmd/txlab/tcp"
	"txlab/engine/message"
	"txlab/engine/server"
)

func init() { subcommands = append(subcommands, newServerCommand) }

// parameterFlags are the flags that set the Redis parameter of the same name.
var parameterFlags = []string{"maxmemory", "maxmemory-policy"}

func newServerCommand() *cobra.Command {
	var endpoint address
	var dataLimit, requestLimit string
	var parameters []string
	var isCluster bool
	command := &cobra.Command{
		Use:   "server",
		Short: message.Format("server.short"),
		Long:  message.Format("server.long"),
		Example: `  txlab server
  txlab server --port 7000 --config notify-keyspace-events=KEA
  txlab server --maxmemory 64mb --maxmemory-policy allkeys-lru
  txlab server --cluster
  txlab server --bind 0.0.0.0 --config requirepass=secret`,
		Args: limitArguments(0),
		RunE: func(cmd *cobra.Command, _ []string) error {
			options, err := parseServerOptions(dataLimit, requestLimit, parameters)
			if err != nil {
				return err
			}
			options.Cluster = isCluster
			for _, name := range parameterFlags {
				if flag := cmd.Flags().Lookup(name); flag.Changed {
					options.Config = append(options.Config, [2]string{name, flag.Value.String()})
				}
			}
			listener, err := endpoint.listen()
			if err != nil {
				return err
			}
			defer listener.Close()
			s, err := tcp.New(listener, options)
			if err != nil {
				return message.New("server.rejectedConfig", "cause", err)
			}
			fmt.Fprintln(cmd.OutOrStdout(), message.Format("server.listening", "address", listener.Addr()))
			// The engine runs one command at a time, so more threads would only pass its lock and its cache lines around.
			defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(1))
			s.Serve(cmd.Context())
			return nil
		},
	}
	endpoint = addAddressFlags(command, 6379)
	flags := command.Flags()
	flags.StringVar(&dataLimit, "data-limit", "1gb", message.Format("server.dataLimitFlag"))
	flags.StringVar(&requestLimit, "request-limit", "2gb", message.Format("server.requestLimitFlag"))
	flags.BoolVar(&isCluster, "cluster", false, message.Format("server.clusterFlag"))
	flags.String("maxmemory", "0", message.Format("server.maxMemoryFlag"))
	flags.String("maxmemory-policy", "noeviction", message.Format("server.maxMemoryPolicyFlag"))
	flags.StringArrayVar(&parameters, "config", nil, message.Format("server.configFlag"))
	return command
}

func parseServerOptions(dataLimit, requestLimit string, parameters []string) (options tcp.Options, _ error) {
	if options.MaxMemory, _ = server.ParseMemory(dataLimit); options.MaxMemory == 0 {
		return options, message.New("server.invalidSize", "flag", "--data-limit", "value", strconv.Quote(dataLimit))
	}
	if options.MaxRequestMemory, _ = server.ParseMemory(requestLimit); options.MaxRequestMemory == 0 {
		return options, message.New("server.invalidSize", "flag", "--request-limit", "value", strconv.Quote(requestLimit))
	}
	for _, parameter := range parameters {
		name, value, ok := strings.Cut(parameter, "=")
		if !ok {
			return options, message.New("server.malformedConfig", "value", strconv.Quote(parameter))
		}
		options.Config = append(options.Config, [2]string{name, value})
	}
	return options, nil
}
