package spec

// TextNode makes a scalar of text that is in no file, such as a flag's value. Diagnostics show label as its file.
func TextNode(label, text string) *Node {
	return &Node{Text: text, file: newFile(label, text), style: verbatim}
}
