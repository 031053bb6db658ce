package spec

// Task produces the outputs. At most one kind is set.
type Task struct {
	Node *Node
	Calling
	Recorded     Text      `key:"recorded"`
	Chat         *Chat     `key:"chat"`
	HTTP         *HTTP     `key:"http"`
	Command      *Command  `key:"command"`
	Func         Text      `key:"func"`
	Workflow     *Workflow `key:"workflow"`
	OutputSchema *Node     `key:"output_schema"` // a JSON Schema, or the path of one
}

// Chat calls a model. Its nodes are YAML values that may hold templates.
type Chat struct {
	Node  *Node
	Model Text `key:"model"`
	// Messages is one template that gives a list, or a list whose items are `role: text`,
	// a message in OpenAI's shape, or a template that gives a message or a list of them.
	Messages    *Node `key:"messages"`
	Temperature *Node `key:"temperature"`
	MaxTokens   *Node `key:"max_tokens"`
	Seed        *Node `key:"seed"`
	Tools       *Node `key:"tools"`
	Extra       *Node `key:"extra"`
}

// HTTP calls an endpoint.
type HTTP struct {
	Node    *Node
	URL     Text          `key:"url"`
	Method  Text          `key:"method"`
	Headers []Named[Text] `key:"headers"`
	Body    *Node         `key:"body"`
	Output  Text          `key:"output"`
}

// Command runs a program. A bare list is Argv.
type Command struct {
	Node       *Node
	Argv       []Text      `key:"argv"`
	Persistent Field[bool] `key:"persistent"`
}

// Workflow names a deployed Temporal workflow.
type Workflow struct {
	Node      *Node
	Name      Text `key:"name"`
	TaskQueue Text `key:"task_queue"`
}
