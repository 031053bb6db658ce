package lsp

// These are the parts of LSP 3.17's messages that the server uses.

// position counts from 0, and characters in UTF-16 units.
type position struct {
	Line      int `json:"line"`
	Character int `json:"character"`
}

type textRange struct {
	Start position `json:"start"`
	End   position `json:"end"`
}

// documentParams serves every textDocument/ message from the client.
type documentParams struct {
	TextDocument struct {
		URI     string `json:"uri"`
		Version int    `json:"version"`
		Text    string `json:"text"`
	} `json:"textDocument"`
	ContentChanges []struct {
		Text string `json:"text"`
	} `json:"contentChanges"`
	Position position `json:"position"`
}

// initializeResult asks for the whole text at each change, since the compiler reads it whole anyway.
const initializeResult = `{"serverInfo": {"name": "evalspec"}, "capabilities": {
	"textDocumentSync": {"openClose": true, "change": 1, "save": {}},
	"completionProvider": {"triggerCharacters": [".", "\"", "'"]},
	"hoverProvider": true}}`

const (
	severityError   = 1
	severityWarning = 2
)

type diagnostic struct {
	Range    textRange `json:"range"`
	Severity int       `json:"severity"`
	Code     string    `json:"code"`
	Source   string    `json:"source"`
	Message  string    `json:"message"`
}

type publishParams struct {
	URI         string       `json:"uri"`
	Version     *int         `json:"version,omitzero"`
	Diagnostics []diagnostic `json:"diagnostics"`
}

type itemKind int

const (
	kindMethod   itemKind = 2
	kindFunction itemKind = 3
	kindField    itemKind = 5
	kindVariable itemKind = 6
	kindKey      itemKind = 10
	kindValue    itemKind = 12
)

type markup struct {
	Kind  string `json:"kind"`
	Value string `json:"value"`
}

func markdown(text string) markup {
	if text == "" {
		return markup{}
	}
	return markup{"markdown", text}
}

type completionItem struct {
	Label         string   `json:"label"`
	Kind          itemKind `json:"kind"`
	Detail        string   `json:"detail,omitzero"`
	Documentation markup   `json:"documentation,omitzero"`
	SortText      string   `json:"sortText"`
	FilterText    string   `json:"filterText,omitzero"`
	TextEdit      textEdit `json:"textEdit"`
}

type textEdit struct {
	Range   textRange `json:"range"`
	NewText string    `json:"newText"`
}

type hoverResult struct {
	Contents markup `json:"contents"`
}

type logParams struct {
	Type    int    `json:"type"`
	Message string `json:"message"`
}
