package dataset

import (
	"bytes"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"golang.org/x/text/encoding/unicode"
	"pgregory.net/rapid"

	"github.com/evalspec/evalspec/spec"
	"github.com/evalspec/evalspec/spec/value"
)

func utf16(order unicode.Endianness, bom unicode.BOMPolicy, text string) string {
	encoded, _ := unicode.UTF16(order, bom).NewEncoder().String(text)
	return encoded
}

func TestFilesAsPeopleSaveThemGiveTheCleanRecords(t *testing.T) {
	const (
		first, second = `{"a":"é, b","q":"1"}`, `{"a":"x","q":"2"}`
		lines         = first + "\n" + second + "\n"
		table         = "q,a\n1,\"é, b\"\n2,x\n"
	)
	for name, content := range (files{
		"clean.jsonl":           lines,
		"upper.NDJSON":          lines,
		"bom-crlf.jsonl":        "\uFEFF" + first + "\r\n\r\n \r\n" + second,
		"joined.jsonl":          "\uFEFF" + first + "\n\uFEFF" + second,
		"utf16.jsonl":           utf16(unicode.LittleEndian, unicode.UseBOM, lines),
		"array.jsonl":           "[" + first + ",\n" + second + "]",
		"indented.jsonl":        "{\n \"q\": \"1\",\n \"a\": \"\\u00e9, b\"\n}\n" + second,
		"cr.jsonl":              first + "\r" + second + "\r",
		"clean.json":            "\n[\n  " + first + " ,\n  " + second + "\n]\n",
		"lines.json":            lines,
		"clean.yaml":            "- {q: '1', a: 'é, b'}\n- q: \"2\"\n  a: x\n",
		"utf16.yml":             utf16(unicode.LittleEndian, unicode.UseBOM, "- "+first+"\r\n- "+second),
		"clean.csv":             table,
		"bom-crlf.CSV":          "\uFEFF" + strings.ReplaceAll(table, "\n", "\r\n"),
		"cr.csv":                strings.ReplaceAll(table, "\n", "\r"),
		"utf16.csv":             utf16(unicode.BigEndian, unicode.UseBOM, table),
		"semicolons.csv":        "q;a\n1;é, b\n2;x",
		"tabs.csv":              "q\ta\n1\té, b\n2\tx\n",
		"sep.csv":               "sep=^\r\nq^a\r\n1^é, b\r\n2^x\r\n",
		"blank-rows.csv":        "\n,\nq,a\n\n1,\"é, b\"\n,\n \n2,x\n\n",
		"empty-columns.csv":     "q,a,,\n1,\"é, b\",,\n2,x,,\n",
		"trailing-commas.csv":   "q,a\n1,\"é, b\",\n2,x,\n",
		"spaced-header.csv":     " q , a\u00A0\n1,\"é, b\"\n2,x\n",
		"spaced-cells.csv":      "q, a\n1, \"é, b\"\n2, x\n",
		"spaced-bare-cells.csv": "q, a\n1,\"é, b\"\n2, x\n",
		"pandas-index.csv":      ",q,a\n0,1,\"é, b\"\n1,2,x\n",
		"padded-title.csv":      "Cases;\nq;a\n1;é, b\n2;x\n",
		"spaced-title.csv":      "Cases\nMarch\n\n" + table,
		"clean.tsv":             "q\ta\n1\té, b\n2\tx\n",
		"commas.tsv":            table,
	}) {
		t.Run(name, func(t *testing.T) {
			set, found := openFile(t, name, content)
			if strings.Contains(name, "title") {
				require.Len(t, found, 1)
				assert.Contains(t, messages(found), `:1:1: "Cases" is skipped as a title`)
			} else {
				require.Empty(t, found)
			}
			assert.Equal(t, []string{first, second}, recordsOf(t, set))
			assert.Equal(t, idsOf(mustOpenFile(t, "clean.jsonl", lines)), idsOf(set))
		})
	}
}

func TestBadFilesNameTheLineTheCauseAndTheFix(t *testing.T) {
	const ok = `{"a":1}` + "\n"
	for _, c := range []struct{ name, content, want string }{
		{"d.jsonl", "", "spec.yaml:1:1: the dataset has no records"},
		{"d.json", "[ ]", "the dataset has no records"},
		{"d.csv", "a,b\r\n", "the dataset has no records"},
		{"d.yaml", "[]\n", "the dataset has no records"},
		{"d.txt", ok, "does not tell a known format (save it as one of .jsonl,"},
		{"d.parquet", "version https://git-lfs.github.com/spec/v1\noid sha256:0\n", "Git LFS pointer, not the data (run `git lfs pull`"},
		{"d.parquet", ok, "cannot read the file as Parquet"},
		{"d.xlsx", "a,b\n1,2\n", "not an XLSX workbook"},
		{"d.jsonl", ok + "\n{\"é\":tru}\n", "d.jsonl:3:9: invalid JSON"},
		{"d.jsonl", ok + `{"a":`, "d.jsonl:2:6: invalid JSON: unexpected EOF (the record is cut short"},
		{"d.jsonl", `{"a":1},` + "\n" + ok, "d.jsonl:1:8: invalid JSON: more text follows the record"},
		{"d.jsonl", `{"a":NaN}`, "write null"},
		{"d.jsonl", `{'a':1}`, "looks like Python"},
		{"d.jsonl", `{"a":1,"a":2}`, `d.jsonl:1:8: the key "a" is given twice`},
		{"d.jsonl", `{"a":123456789012345678901}`, "does not fit in 64 bits"},
		{"d.jsonl", ok + `"text"`, "d.jsonl:2:1: a record must be an object, but this is a string"},
		{"d.jsonl", ok + "{\"a\":\"caf\xe9\"}", "d.jsonl:2:10: the byte 0xE9 is not UTF-8"},
		{"d.jsonl", `{"a":` + strings.Repeat("[", 10_000), "nested more than 200 deep"},
		{"d.jsonl", utf16(unicode.LittleEndian, unicode.IgnoreBOM, ok), "UTF-16 without a byte order mark"},
		{"d.json", `{"data":[{"a":1}]}`, "holds one JSON object, not a list of records"},
		{"d.json", "[\n" + ok + ",{\n\"a\":x}]", "d.json:4:5: invalid JSON"},
		{"d.json", "[\n" + ok + ok + "]", "d.json:3:1: a record is followed by neither a comma nor ]"},
		{"d.json", "[\n" + ok + ",]", "d.json:3:1: a comma or bracket is out of place"},
		{"d.json", "[\n" + ok, "is never closed"},
		{"d.json", "[" + ok + "] x", "more text follows the list"},
		{"d.yaml", "cases:\n- a: 1\n", "expected a list of records, but this is an object"},
		{"d.yaml", "- a: 1\n- text\n", "d.yaml:2:1: a record must be an object"},
		{"d.csv", "a,b\n\"1\n1\",2\n1,2,3\n", "d.csv:4:1: line 4 has 3 cells, but the header on line 1 has 2"},
		{"d.csv", "a,b\r\n1,2\r\n1\r\n", "d.csv:3:1: line 3 has 1 cell, but the header on line 1 has 2"},
		{"d.csv", "q\nHello, you\nBye\n", "d.csv:2:1: line 2 has 2 cells, but the header on line 1 has 1"},
		{"d.csv", "a,b, a\n1,2,3\n", `columns 1 and 3 are both named "a"`},
		{"d.csv", "a,,b\n1,2,3\n", `d.csv:2:1: column 2 holds "2", but has no name on line 1`},
		{"d.csv", "a,b\n1,2\n1,\"x\n2,3\n", "d.csv:3:1: a quoted cell that starts in this row is never closed"},
		{"d.csv", "a,b\n1,\"x\" y\n", "d.csv:2:1: text follows the closing quote"},
		{"d.csv", "a,b\n1,2\n1,caf\xe9\n", "d.csv:3:1: the byte 0xE9 is not UTF-8; the file may be in Windows-1252"},
		{"d.csv", "a,b\n1,2\n\uFEFFa,b\n3,4\n", "d.csv:3:1: line 3 repeats the header"},
		{"d.csv", "a,\n1,2\n3,4\n", `column 2 holds "2", but has no name`},
		{"d.csv", "```csv\na,b\n1,2\n```\n", "inside a Markdown code fence"},
		{"d.json", "// cases\n[" + ok + "]", "d.json:1:1: JSON has no comments"},
		{"d.jsonl", `{"a":1,}`, "a comma only between two values"},
		{"d.csv", ok, "holds JSON, not a table"},
	} {
		t.Run(c.want, func(t *testing.T) {
			_, found := openFile(t, c.name, c.content)
			requireError(t, found, c.want)
		})
	}
}

func TestATitleThatCouldBeAColumnIsRefused(t *testing.T) {
	for _, delimiter := range []string{",", ";"} {
		_, found := openFile(t, "d.csv", strings.ReplaceAll("Cases\na,b\n1,2\n", ",", delimiter))
		assert.Contains(t, messages(found), "line 2 has 2 cells, but the header on line 1 has 1 (if the first line is a title, delete it")
	}
}

func TestATotalRowIsPointedOut(t *testing.T) {
	set, found := openFile(t, "d.csv", "a,n\nsum,1\nx,2\nTotal:,3\n")
	assert.Equal(t, 3, set.Len())
	assert.Equal(t, "d.csv:4:1: the last row looks like a total, but is read as a record (delete it, unless it is one)", messages(found))
}

func TestAPointBesideSemicolonsMayGroupThousands(t *testing.T) {
	_, found := openFile(t, "d.csv", "k;v\na;0.125\nb;1.5\nc;1.234\n", "schema: {properties: {v: {type: number}}}")
	requireError(t, found, `d.csv:4:1: column "v" holds "1.234", which is ambiguous`)
}

func TestCellsKeepTheirText(t *testing.T) {
	for _, c := range []struct{ name, content, want string }{
		{"d.csv", "a,b\r\n\"x\r\ny\", 010 \r\n", `{"a":"x\r\ny","b":" 010 "}`},
		{"d.csv", "a,b\n5\" nail,\"\"\"\"\n", `{"a":"5\" nail","b":"\""}`},
		{"d.csv", "q\none; two\nthree\n", `{"q":"one; two"}`},
		{"d.csv", ",q\n0,one\n1,two\n", `{"q":"one"}`},
		{"d.csv", "a, b, c\n1, \"x,y\", z\n", `{"a":"1","b":"x,y","c":"z"}`},
		{"d.tsv", "a\tb\n\"No\" he said\t\n", `{"a":"\"No\" he said","b":""}`},
	} {
		assert.Equal(t, c.want, recordsOf(t, mustOpenFile(t, c.name, c.content))[0])
	}
}

func TestAnyTableReadsBackAsWritten(t *testing.T) {
	write(t, nil)
	cell := rapid.StringOf(rapid.RuneFrom([]rune("aé1 ,;|\t\"\n\r#")))
	rapid.Check(t, func(r *rapid.T) {
		var text bytes.Buffer
		writer := csv.NewWriter(&text)
		writer.Comma = rapid.SampledFrom([]rune(",;\t")).Draw(r, "delimiter")
		rows, want := [][]string{{"a", "b", "n"}}, []string{}
		for i := range rapid.IntRange(1, 30).Draw(r, "rows") {
			a, b, n := cell.Draw(r, "a"), cell.Draw(r, "b"), fmt.Sprint(i)
			encoded, _ := value.Encode(map[string]any{"a": a, "b": b, "n": n})
			rows, want = append(rows, []string{a, b, n}), append(want, string(encoded))
		}
		require.NoError(r, writer.WriteAll(rows))
		require.NoError(r, os.WriteFile("d.csv", text.Bytes(), 0o644))
		set, found := open(t, "path: d.csv")
		require.Empty(r, found)
		require.Equal(r, want, recordsOf(t, set))
	})
}

func TestASchemaTypesCells(t *testing.T) {
	schemaOf := func(property string) string { return "schema: {properties: {v: " + property + "}}" }
	for _, c := range []struct{ property, cell, want string }{
		{"{type: integer}", " +007 ", `,"v":7`},
		{"{type: integer}", "3.0", `,"v":3`},
		{"{type: integer}", "9007199254740993", `,"v":9007199254740993`},
		{"{type: number}", "-.5E1", `,"v":-5.0`},
		{"{type: number}", "", ``},
		{"{type: [number, 'null']}", "", `,"v":null`},
		{"{type: boolean}", "TRUE", `,"v":true`},
		{"{type: boolean}", "False", `,"v":false`},
		{"{enum: [1, 2]}", "2", `,"v":2`},
		{"{type: array}", `["a", 1]`, `,"v":["a",1]`},
		{"{type: object}", `{"a": null}`, `,"v":{"a":null}`},
		{"{type: string}", "", `,"v":""`},
		{"{}", "1", `,"v":"1"`},
	} {
		set := mustOpenFile(t, "d.tsv", "k\tv\n1\t"+c.cell, schemaOf(c.property))
		assert.Equal(t, []string{`{"k":"1"` + c.want + "}"}, recordsOf(t, set))
	}
	for _, c := range []struct{ kind, cell, want string }{
		{"number", "1.234,5", "is ambiguous"},
		{"number", "1,234", "is ambiguous"},
		{"number", "1 234", "is ambiguous"},
		{"number", "NaN", "is not a number"},
		{"number", "0x1F", "is not a number"},
		{"number", "50%", "is not a number"},
		{"number", "1e999", "does not fit"},
		{"integer", "1.000", "is not plainly a whole number"},
		{"integer", "1.2E+15", "is not plainly a whole number"},
		{"boolean", "maybe", "is not a boolean"},
		{"array", "['a']", "is not JSON"},
	} {
		_, found := openFile(t, "d.tsv", "k\tv\n1\t"+c.cell, schemaOf("{type: "+c.kind+"}"))
		requireError(t, found, fmt.Sprintf(`d.tsv:2:1: column "v" holds %q, which %s`, c.cell, c.want))
	}
}

func TestInlineRecordsKeepWhatWasTyped(t *testing.T) {
	for keys, want := range map[string]string{
		"records: [{a: 2024-01-01, b: 010, c: no, d: 9007199254740993, e: 1.5}]":                              `{"a":"2024-01-01","b":"010","c":"no","d":9007199254740993,"e":1.5}`,
		"records: [{a: 1.10, b: true, c: {d: 7}, e: ~}, {a: x, b: x, c: {d: x}, e: x}]":                       `{"a":"1.10","b":"true","c":{"d":"7"},"e":null}`,
		"records: [{a: True, b: True, c: FALSE, d: NULL}, {b: x}]\nschema: {properties: {c: {type: string}}}": `{"a":true,"b":"True","c":"FALSE","d":"NULL"}`,
		"records: [{a: [1, x], b: 1}, {b: x}, {b: [1]}]":                                                      `{"a":[1,"x"],"b":1}`,
		"records: [{a: 1.10}]\nschema: {properties: {a: {type: string}}}":                                     `{"a":"1.10"}`,
		"records: [{a: [1.10]}]\nschema: {properties: {a: {items: {type: string}}}}":                          `{"a":["1.10"]}`,
		"records: [{a: 1.10}]\nschema: {properties: {a: {type: number}}}":                                     `{"a":1.1}`,
		"records: [{a: 1}, {a: x}]\nschema: {properties: {a: {type: [integer, string]}}}":                     `{"a":1}`,
		"records: [{a: '{# {{ 7*7 }} ${{ env.HOME }}'}]\nschema: {required: [a], type: object}":               `{"a":"{# {{ 7*7 }} ${{ env.HOME }}"}`,
	} {
		set, found := open(t, keys)
		require.Empty(t, found, keys)
		assert.Equal(t, want, recordsOf(t, set)[0])
	}
}

func TestALonePaddedDecimalIsANumberWithOneWarning(t *testing.T) {
	set, found := open(t, "records:\n- {v: 1.10}\n- {v: 2.50}")
	assert.Equal(t, []string{`{"v":1.1}`, `{"v":2.5}`}, recordsOf(t, set))
	require.Len(t, found, 1)
	assert.Equal(t, spec.Warning, found[0].Severity)
	assert.Contains(t, messages(found), `spec.yaml:2:7: 1.10 is read as the number 1.1 (write "1.10"`)
	assert.Equal(t, 3, set.Place(1).Line)
}

func TestLongRowsLoadUpToTheLimit(t *testing.T) {
	for name, layout := range (files{"d.jsonl": `{"a":"%s"}`, "d.json": `[{"a":"%s"}]`, "d.csv": "a\n\"%s\"\n"}) {
		set := mustOpenFile(t, name, fmt.Sprintf(layout, strings.Repeat("x", 8<<20)))
		assert.Equal(t, 8<<20+len(`{"a":""}`), set.Entries()[0].Size)
		_, found := openFile(t, name, fmt.Sprintf(layout, strings.Repeat("x", maxRowBytes)))
		requireError(t, found, "longer than 32 MiB")
	}
	_, found := openFile(t, "d.yaml", strings.Repeat(" ", maxYAMLBytes+1))
	requireError(t, found, "at most 8 MiB")
}

func TestManyFaultsAreCapped(t *testing.T) {
	set, found := openFile(t, "d.csv", "a,b\n1,2\n"+strings.Repeat("1,2,3\n", 5000))
	assert.Nil(t, set)
	require.Len(t, found, maxFindings)
	assert.Contains(t, found[maxFindings-1].Message, "the rest of the data was not read")

	set, found = openFile(t, "d.csv", "id\n"+strings.Repeat("1\n", 5001))
	assert.NotNil(t, set)
	require.Len(t, found, maxFindings)
	assert.Contains(t, found[maxFindings-1].Message, "4980 more errors")
}

// FuzzReaders checks that any file gives errors or records that read back consistently.
func FuzzReaders(f *testing.F) {
	for _, seed := range []string{
		`[{"a":"\\\"]","b":[1e2,-0,{}]},{"id":null}]`, "{\"a\":\"\\ud83d\\ude00\\/\"}\n{\n", "sep=;\nT\n\na;b\r\"1\"\"\";\"\r\n\"",
		"a, b\n1, \"2\" \n", "\"a\"b\tc\n", "\xff\xfea\x00", string(parquetFile(f)), workbookOf(f, `<row><c t="b"><v>1</v></c></row><row><c><v>1.5</v></c></row>`),
	} {
		f.Add([]byte(seed))
	}
	folder := f.TempDir()
	f.Fuzz(func(t *testing.T, content []byte) {
		for _, name := range []string{"d.jsonl", "d.json", "d.csv", "d.tsv", "d.xlsx", "d.parquet"} {
			path := filepath.Join(folder, name)
			require.NoError(t, os.WriteFile(path, content, 0o644))
			if set, found := open(t, "path: '"+path+"'"); !found.HasErrors() {
				require.NotEmpty(t, recordsOf(t, set))
			}
		}
	})
}
