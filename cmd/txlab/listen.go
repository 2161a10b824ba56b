package main

import (
	"math"
	"net"
	"strconv"

	"github.com/spf13/cobra"

	"txlab/engine/message"
)

// address is the pair of options that say where to listen.
type address struct {
	bind *string
	port *uint64
}

func addAddressFlags(command *cobra.Command, port uint64) address {
	return address{
		bind: command.Flags().String("bind", "127.0.0.1", message.Format("cli.bindFlag")),
		port: addIntegerFlag(command, "port", port, 0, math.MaxUint16, message.Format("cli.portFlag")),
	}
}

func (a address) listen() (net.Listener, error) {
	listener, err := net.Listen("tcp", net.JoinHostPort(*a.bind, strconv.FormatUint(*a.port, 10)))
	if err != nil {
		return nil, message.New("cli.listenFailed", "cause", err)
	}
	return listener, nil
}
