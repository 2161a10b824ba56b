package main

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"time"

	"github.com/spf13/cobra"

	"txlab/engine/message"
	"txlab/web"
)

func init() { subcommands = append(subcommands, newServeCommand) }

// defaultPagePort is fixed because a browser keeps saved work by origin.
const defaultPagePort = 8379

func newServeCommand() *cobra.Command {
	var listenAddress address
	command := &cobra.Command{
		Use:     "serve",
		Short:   message.Format("site.serveShort"),
		Long:    message.Format("site.serveLong"),
		Example: message.Format("help.serveExamples"),
		Args:    limitArguments(0),
		RunE: func(command *cobra.Command, _ []string) error {
			site := web.Course(true)
			site.HasPython = true
			files, err := site.Files()
			if err != nil {
				return err
			}
			listener, err := listenAddress.listen()
			if err != nil && !command.Flags().Changed("port") {
				*listenAddress.port = 0
				if listener, err = listenAddress.listen(); err == nil {
					command.PrintErrln(message.Format("site.portUnavailable", "port", defaultPagePort))
				}
			}
			if err != nil {
				return err
			}
			fmt.Fprintln(command.OutOrStdout(), message.Format("site.serving", "address", listener.Addr()))
			server := &http.Server{Handler: files.Handler(), ReadHeaderTimeout: 10 * time.Second}
			defer context.AfterFunc(command.Context(), func() { _ = server.Close() })()
			if err := server.Serve(listener); !errors.Is(err, http.ErrServerClosed) {
				return err
			}
			return nil
		},
	}
	listenAddress = addAddressFlags(command, defaultPagePort)
	return command
}
