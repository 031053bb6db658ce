package main_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
)

func TestTheLanguageServerWritesOnlyProtocolAndExitsAsItAsks(t *testing.T) {
	frame := func(message string) string { return fmt.Sprintf("Content-Length: %d\r\n\r\n%s", len(message), message) }
	serve := func(input string) outcome {
		server := newProject(t, nil).command("lsp", "--stdio")
		server.Stdin = strings.NewReader(input)
		require.NoError(t, server.Start())
		return server.wait()
	}
	exit := frame(`{"jsonrpc":"2.0","method":"exit"}`)
	orderly := serve(frame(`{"jsonrpc":"2.0","id":1,"method":"shutdown"}`) + exit).exits(0)
	assert.Equal(t, frame(`{"jsonrpc":"2.0","id":1,"result":null}`), orderly.stdout)
	assert.Empty(t, orderly.stderr)
	assert.Empty(t, serve(exit).exits(1).stdout)
	assert.Empty(t, serve("").exits(1).stdout)
	assert.Contains(t, serve("hello\r\n\r\n").exits(3).stderr, "invalid message header")
}
