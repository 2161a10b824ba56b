//go:build js && wasm

package main

import (
	"strings"
	"unsafe"

	"txlab/engine/message"
	"txlab/engine/python"
)

// isPythonLoading says that the worker will load the interpreter after the current call, and then repeat that.
var isPythonLoading bool

//go:wasmimport python sendRequest
func sendRequest(request string) (responseLength int32)

//go:wasmimport python copyResponse
func copyResponse(buffer unsafe.Pointer)

func init() { python.SendRequest = sendPythonRequest }

// sendPythonRequest reaches web/src/python/host.ts.
func sendPythonRequest(_, request string) (string, error) {
	buffer := make([]byte, sendRequest(request))
	copyResponse(unsafe.Pointer(unsafe.SliceData(buffer)))
	response := string(buffer)
	switch status, reason, _ := strings.Cut(response, " "); status {
	case "loading", "absent":
		isPythonLoading = status == "loading"
		return "", message.New("python.unavailable")
	case "failed":
		return "", message.New("python.loadFailed", "reason", reason)
	}
	return response, nil
}
