package dataset

import (
	"archive/zip"
	"bytes"
	"fmt"
	"math"
	"strings"
	"testing"
	"time"

	"github.com/parquet-go/parquet-go"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"
	"github.com/xuri/excelize/v2"
)

func parquetOf[Row any](t testing.TB, rows ...Row) []byte {
	var file bytes.Buffer
	require.NoError(t, parquet.Write(&file, rows, parquet.MaxRowsPerRowGroup(100)))
	return file.Bytes()
}

func parquetFile(t testing.TB) []byte {
	type call struct {
		Name string  `parquet:"name"`
		Args []int32 `parquet:"args,list"`
	}
	type record struct {
		Big    uint64           `parquet:"big"`
		Calls  []call           `parquet:"calls,list"`
		Bare   []string         `parquet:"bare"`
		Counts map[string]int64 `parquet:"counts"`
		Day    int32            `parquet:"day,date"`
		At     time.Time        `parquet:"at,timestamp(millisecond)"`
		Price  int64            `parquet:"price,decimal(2:18)"`
		Note   *string          `parquet:"note,optional"`
	}
	at := time.Date(2024, time.March, 1, 9, 30, 0, 5e8, time.UTC)
	return parquetOf(t,
		record{math.MaxUint64, []call{{"a", []int32{1, 2}}, {"b", nil}}, []string{"x", "y"}, map[string]int64{"k": 1}, 19783, at, -110, new("é")},
		record{At: at})
}

func TestParquetGivesNestedRecordsAndISODates(t *testing.T) {
	assert.Equal(t, []string{
		`{"at":"2024-03-01T09:30:00.5Z","bare":["x","y"],"big":18446744073709551615,"calls":[{"args":[1,2],"name":"a"},{"args":[],"name":"b"}],` +
			`"counts":{"k":1},"day":"2024-03-01","note":"é","price":-1.1}`,
		`{"at":"2024-03-01T09:30:00.5Z","bare":[],"big":0,"calls":[],"counts":{},"day":"1970-01-01","note":null,"price":0.0}`,
	}, recordsOf(t, mustOpenFile(t, "d.parquet", string(parquetFile(t)))))
}

func TestParquetValuesThatJSONLacksNameTheirRow(t *testing.T) {
	type record struct {
		Score float64 `parquet:"score"`
		Image []byte  `parquet:"image"`
	}
	rows := make([]record, 250)
	rows[1].Score, rows[249].Image = math.NaN(), []byte{0xff}
	_, found := openFile(t, "d.parquet", string(parquetOf(t, rows...)))
	require.Len(t, found, 2)
	assert.Contains(t, messages(found), `d.parquet:2:1: column "score" holds NaN`)
	assert.Contains(t, messages(found), `d.parquet:250:1: column "image" holds bytes that are not UTF-8`)
}

// excel saves a workbook that an independent library has built.
func excel(t testing.TB, build func(book *excelize.File)) string {
	book := excelize.NewFile()
	build(book)
	saved, err := book.WriteToBuffer()
	require.NoError(t, err)
	return saved.String()
}

// workbookOf returns a workbook whose only sheet has this XML for its rows.
func workbookOf(t testing.TB, rows string) string {
	var saved bytes.Buffer
	archive := zip.NewWriter(&saved)
	for name, content := range (files{
		"_rels/.rels":                `<Relationships><Relationship Id="1" Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		"xl/_rels/workbook.xml.rels": `<Relationships><Relationship Id="1" Type="x/worksheet" Target="/xl/one.xml"/></Relationships>`,
		"xl/workbook.xml":            `<workbook><sheets><sheet name="One" r:id="1"/></sheets></workbook>`,
		"xl/one.xml":                 `<worksheet><sheetData>` + rows + `</sheetData></worksheet>`,
	}) {
		part, err := archive.Create(name)
		require.NoError(t, err)
		_, err = part.Write([]byte(content))
		require.NoError(t, err)
	}
	require.NoError(t, archive.Close())
	return saved.String()
}

func TestSheetCellsDoNotDependOnTheirDisplay(t *testing.T) {
	cases := []struct {
		stored any
		style  excelize.Style
		want   string
	}{
		{"010", excelize.Style{}, "010"},
		{" a\r\nb ", excelize.Style{}, " a\r\nb "},
		{true, excelize.Style{}, "TRUE"},
		{0.30000000000000004, excelize.Style{}, "0.3"},
		{1e-7, excelize.Style{}, "0.0000001"},
		{1234567.5, excelize.Style{NumFmt: 3}, "1234567.5"},
		{0.25, excelize.Style{NumFmt: 9}, "0.25"},
		{12, excelize.Style{CustomNumFmt: new(`[Red]0" days"\h`)}, "12"},
		{45352, excelize.Style{NumFmt: 14}, "2024-03-01"},
		{45352, excelize.Style{CustomNumFmt: new(`[$-40C]d\ mmmm\ yyyy;@`)}, "2024-03-01"},
		{45352.5, excelize.Style{NumFmt: 14}, "2024-03-01T12:00:00"},
		{45352, excelize.Style{NumFmt: 22}, "2024-03-01T00:00:00"},
		{1, excelize.Style{NumFmt: 14}, "1900-01-01"},
		{0.395833333333333, excelize.Style{CustomNumFmt: new("h:mm AM/PM")}, "09:30:00"},
		{1.5, excelize.Style{CustomNumFmt: new("[h]:mm")}, "36:00:00"},
	}
	var want []string
	content := excel(t, func(book *excelize.File) {
		require.NoError(t, book.SetCellValue("Sheet1", "B2", "v"))
		for i, c := range cases {
			ref := fmt.Sprint("B", i+3)
			style, err := book.NewStyle(&c.style)
			require.NoError(t, err)
			require.NoError(t, book.SetCellValue("Sheet1", ref, c.stored))
			require.NoError(t, book.SetCellStyle("Sheet1", ref, ref, style))
			want = append(want, fmt.Sprintf(`{"v":%q}`, c.want))
		}
	})
	set := mustOpenFile(t, "d.XLSX", content)
	assert.Equal(t, want, recordsOf(t, set))
	assert.Equal(t, 3, set.Place(0).Line)
}

func TestAWorkbookNeedsOneSheet(t *testing.T) {
	book := func(visible bool) string {
		return excel(t, func(book *excelize.File) {
			for i, name := range []string{"Cases", "Extra"} {
				_, err := book.NewSheet(name)
				require.NoError(t, err)
				require.NoError(t, book.SetSheetRow(name, "A1", &[]any{"n", "ok", "note"}))
				require.NoError(t, book.SetSheetRow(name, "A2", &[]any{i, true}))
			}
			require.NoError(t, book.SetSheetVisible("Extra", visible))
		})
	}
	_, found := openFile(t, "d.xlsx", book(true))
	requireError(t, found, "2 sheets hold data: [\"Cases\" \"Extra\"] (choose one with `dataset.sheet`)")
	_, found = open(t, "path: d.xlsx\nsheet: Case")
	requireError(t, found, "spec.yaml:2:8: d.xlsx has no sheet \"Case\" (did you mean `Cases`?)")
	typed := mustOpen(t, "path: d.xlsx\nsheet: Extra\nschema: {properties: {n: {type: integer}, ok: {type: boolean}}}")
	assert.Equal(t, []string{`{"n":1,"note":"","ok":true}`}, recordsOf(t, typed))
	assert.Equal(t, []string{`{"n":"0","note":"","ok":"TRUE"}`}, recordsOf(t, mustOpenFile(t, "d.xlsx", book(false))))
	_, found = openFile(t, "d.csv", "a\n1", "sheet: Cases")
	requireError(t, found, "no data file is a workbook")
}

const headerRow = `<row><c t="inlineStr"><is><t>a</t></is></c></row>`

func TestRichTextIsJoinedWithoutItsPhoneticReading(t *testing.T) {
	content := workbookOf(t, headerRow+`<row><c t="inlineStr"><is><r><t>x_x000D_</t></r><r><t>_x005F_x0041_</t></r><rPh><t>z</t></rPh></is></c></row>`)
	assert.Equal(t, []string{`{"a":"x\r_x0041_"}`}, recordsOf(t, mustOpenFile(t, "d.xlsx", content)))
}

func TestBadSheetsAreRefused(t *testing.T) {
	for rows, want := range map[string]string{
		`<row r="7"><c r="A7" t="e"><v>#N/A</v></c></row>`: `d.xlsx:7:1: the cell "A7" holds the error "#N/A"`,
		`<row><c r="A2"><f>1+1</f><v/></c></row>`:          `the formula in "A2" has no stored result`,
		`<row><c r="C2"><v>1</v></c></row>`:                `column 3 holds "1", but has no name`,
		`<row><c r="ZZZZZZ2"><v>1</v></c></row>`:           "is out of place",
		`<row><c t="s"><v>3</v></c></row>`:                 "text that the workbook lacks",
		`<row><c><v>1</v></c></row><row>`:                  "XML syntax error",
		strings.Repeat("<a>", 100):                         "nested more than 64 deep",
	} {
		_, found := openFile(t, "d.xlsx", workbookOf(t, headerRow+rows))
		requireError(t, found, want)
	}
}

func TestAZipBombIsRefusedUnopened(t *testing.T) {
	var saved bytes.Buffer
	archive := zip.NewWriter(&saved)
	_, err := archive.CreateRaw(&zip.FileHeader{Name: "_rels/.rels", Method: zip.Deflate, UncompressedSize64: maxPartBytes + 1})
	require.NoError(t, err)
	require.NoError(t, archive.Close())
	_, found := openFile(t, "d.xlsx", saved.String())
	requireError(t, found, "unzips to more than 1 GiB")
}
