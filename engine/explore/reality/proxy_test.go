//go:build redis

package reality

import (
	"net"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/stretchr/testify/require"
)

// proxyFault is what a proxy does to the next request.
type proxyFault int32

const (
	forwardRequest proxyFault = iota
	cutBeforeRequest
	cutBeforeReply
	// delayRequest cuts the client off, and forwards its request afterwards.
	delayRequest
)

const requestDelay = 2 * time.Millisecond

// proxy stands between one client and one server, on loopback.
type proxy struct {
	listener  net.Listener
	getTarget func() string
	nextFault atomic.Int32
	// connections counts those that are open, or have a delayed request.
	connections sync.WaitGroup
}

func startProxy(t *testing.T, getTarget func() string) *proxy {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	return &proxy{listener: listener, getTarget: getTarget}
}

// dial connects to the server before it returns, so that a restart finds the connection open.
func (p *proxy) dial() (net.Conn, error) {
	upstream, err := net.Dial("tcp", p.getTarget())
	if err != nil {
		return nil, err
	}
	clientEnd, err := net.Dial("tcp", p.listener.Addr().String())
	if err != nil {
		return nil, err
	}
	downstream, err := p.listener.Accept()
	if err == nil {
		p.connections.Go(func() { p.relay(downstream, upstream) })
	}
	return clientEnd, err
}

func (p *proxy) relay(downstream, upstream net.Conn) {
	var discardsReplies atomic.Bool
	closed := make(chan struct{})
	go func() {
		defer close(closed)
		defer downstream.Close()
		buffer := make([]byte, 1<<16)
		for {
			n, err := upstream.Read(buffer)
			if err != nil || discardsReplies.Load() {
				return
			}
			_, _ = downstream.Write(buffer[:n])
		}
	}()
	defer func() {
		// Redis runs what it has read before it sees the end of the stream, and only then closes.
		_ = upstream.(*net.TCPConn).CloseWrite()
		<-closed
		upstream.Close()
	}()
	buffer := make([]byte, 1<<16)
	for {
		n, err := downstream.Read(buffer)
		fault := proxyFault(p.nextFault.Swap(0))
		if err != nil || fault == cutBeforeRequest {
			return
		}
		discardsReplies.Store(fault != forwardRequest)
		if fault == delayRequest {
			downstream.Close()
			time.Sleep(requestDelay)
		}
		if _, err := upstream.Write(buffer[:n]); err != nil || fault != forwardRequest {
			return
		}
	}
}

func (p *proxy) stop() {
	p.listener.Close()
	p.connections.Wait()
}
