//go:build redis

package transcript

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"net"
	"strconv"
	"strings"
	"sync"

	"txlab/engine/resp"
)

// replicationProxy stands between a real replica and its primary. It passes the handshake and the snapshot on, and then holds the stream back.
type replicationProxy struct {
	listener net.Listener

	mu               sync.Mutex
	replica, primary net.Conn
	held             []streamEntry
	receivedOffset   int64 // the replication offset at the end of held
	releasedOffset   int64 // and at its start
	isStreaming      bool
	isCut            bool
	isClosed         bool
}

// streamEntry is a unit, or else a PING or a request for an acknowledgement.
type streamEntry struct {
	raw    string
	isUnit bool
}

// startReplicationProxy serves one connection, so that a replica never resynchronizes unless it is asked to.
func startReplicationProxy(primaryAddress string) (*replicationProxy, error) {
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil {
		return nil, err
	}
	primary, err := net.Dial("tcp", primaryAddress)
	if err != nil {
		return nil, errors.Join(err, listener.Close())
	}
	p := &replicationProxy{listener: listener, primary: primary}
	go func() {
		defer p.close()
		replica, err := listener.Accept()
		if listener.Close(); err != nil {
			return
		}
		p.mu.Lock()
		p.replica = replica
		p.mu.Unlock()
		go p.forwardRequests()
		input := bufio.NewReader(primary)
		if p.forwardSnapshot(input) == nil {
			p.holdStream(input)
		}
	}()
	return p, nil
}

func (p *replicationProxy) close() {
	p.mu.Lock()
	defer p.mu.Unlock()
	p.isClosed, p.held = true, nil
	p.listener.Close()
	if p.primary.Close(); p.replica != nil {
		p.replica.Close()
	}
}

func (p *replicationProxy) forwardRequests() {
	defer p.close()
	for input := bufio.NewReader(p.replica); ; {
		var request strings.Builder
		if copyReply(&request, input) != nil {
			return
		}
		text := request.String()
		if strings.Contains(text, "\nPSYNC\r") { // a full resync, even where a partial one would do
			text = string(resp.AppendCommand(nil, []string{"PSYNC", "?", "-1"}))
		}
		p.mu.Lock()
		if !p.isCut {
			_, _ = io.WriteString(p.primary, text) // a failure also ends holdStream
		}
		p.mu.Unlock()
	}
}

func (p *replicationProxy) forwardSnapshot(input *bufio.Reader) error {
	var offset int64
	for {
		line, err := input.ReadString('\n')
		if err != nil {
			return err
		}
		if _, err := io.WriteString(p.replica, line); err != nil {
			return err
		}
		_, _ = fmt.Sscanf(line, "+FULLRESYNC %s %d", new(string), &offset) // any other line leaves offset alone
		if size, isSnapshot := strings.CutPrefix(strings.TrimSpace(line), "$"); isSnapshot {
			length, _ := resp.ParseInt(size)
			_, err := io.CopyN(p.replica, input, length)
			p.mu.Lock()
			defer p.mu.Unlock()
			p.receivedOffset, p.releasedOffset, p.isStreaming = offset, offset, true
			return err
		}
	}
}

func (p *replicationProxy) holdStream(input *bufio.Reader) {
	var entry strings.Builder
	for inMulti := false; ; {
		start := entry.Len()
		if copyReply(&entry, input) != nil {
			return
		}
		command, _ := Parse(entry.String()[start:])
		name := strings.ToUpper(command[0].Items[0].Str)
		if inMulti = name == "MULTI" || inMulti && name != "EXEC"; inMulti || name == "SELECT" {
			continue
		}
		p.mu.Lock()
		p.held = append(p.held, streamEntry{entry.String(), name != "PING" && name != "REPLCONF"})
		p.receivedOffset += int64(entry.Len())
		p.release(0)
		p.mu.Unlock()
		entry.Reset()
	}
}

// release sends the replica unitCount units, and what follows them up to the next. The caller holds mu.
func (p *replicationProxy) release(unitCount int) {
	for ; !p.isCut && len(p.held) > 0 && (unitCount > 0 || !p.held[0].isUnit); p.held = p.held[1:] {
		if p.held[0].isUnit {
			unitCount--
		}
		_, _ = io.WriteString(p.replica, p.held[0].raw) // a failure also ends forwardRequests
		p.releasedOffset += int64(len(p.held[0].raw))
	}
}

// listHeldUnits returns each unit as the commands in it. The caller holds mu.
func (p *replicationProxy) listHeldUnits() (units [][]resp.Value) {
	for _, entry := range p.held {
		if entry.isUnit {
			commands, _ := Parse(entry.raw)
			units = append(units, commands)
		}
	}
	return units
}

// sendAcknowledgement sends at once what the replica would send within a second.
func (p *replicationProxy) sendAcknowledgement(offset int64) error {
	p.mu.Lock()
	defer p.mu.Unlock()
	_, err := p.primary.Write(resp.AppendCommand(nil, []string{"REPLCONF", "ACK", strconv.FormatInt(offset, 10)}))
	return err
}
