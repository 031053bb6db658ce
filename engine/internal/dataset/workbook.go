package dataset

import (
	"archive/zip"
	"bufio"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"path"
	"regexp"
	"strconv"
	"strings"
	"sync"
)

// Bounds on a part of a workbook, unzipped. The zip reader holds a part to the size that it declares.
const (
	maxPartBytes = 1 << 30
	maxXMLDepth  = 64
)

var errPartTooLarge = fmt.Errorf("a part of the workbook unzips to more than %d GiB", maxPartBytes>>30)

// workbook is what the sheets of an XLSX file share. It is read here because excelize's streaming
// reader hides a cell's type and style, and takes broken XML for the end of a sheet.
type workbook struct {
	archive  *zip.Reader
	sheets   []sheet
	date1904 bool
	styles   []numberStyle
	shared   []extent
	texts    spool
}

type sheet struct {
	name, part string
	hidden     bool
}

func (w *workbook) open(file io.ReaderAt, size int64) (err error) {
	if w.archive, err = zip.NewReader(file, size); err != nil {
		return err
	}
	top, err := w.relations("")
	if err != nil {
		return err
	}
	related, err := w.relations(top["officeDocument"])
	if err != nil {
		return err
	}
	err = w.walk(top["officeDocument"], func(e element) bool {
		switch {
		case e.opens("workbookPr"):
			w.date1904 = e.attr("date1904") == "1" || e.attr("date1904") == "true"
		case e.opens("sheet"):
			w.sheets = append(w.sheets, sheet{e.attr("name"), related[e.attr("id")], e.attr("state") != "" && e.attr("state") != "visible"})
		}
		return true
	})
	if err == nil && related["styles"] != "" {
		err = w.readStyles(related["styles"])
	}
	if err == nil && related["sharedStrings"] != "" {
		err = w.readShared(related["sharedStrings"])
	}
	return err
}

// relations returns the parts that a part refers to, by id and by the last word of their type.
func (w *workbook) relations(part string) (map[string]string, error) {
	folder, name := path.Split(part)
	related := map[string]string{}
	return related, w.walk(folder+"_rels/"+name+".rels", func(e element) bool {
		if e.opens("Relationship") {
			target, isAbsolute := strings.CutPrefix(e.attr("Target"), "/")
			if !isAbsolute {
				target = path.Join(folder, target)
			}
			related[e.attr("Id")], related[path.Base(e.attr("Type"))] = target, target
		}
		return true
	})
}

func (w *workbook) readStyles(part string) error {
	codes := map[string]string{}
	return w.walk(part, func(e element) bool {
		switch {
		case e.opens("numFmt") && e.parent == "numFmts":
			codes[e.attr("numFmtId")] = e.attr("formatCode")
		case e.opens("xf") && e.parent == "cellXfs":
			w.styles = append(w.styles, styleOf(e.attr("numFmtId"), codes))
		}
		return true
	})
}

func (w *workbook) readShared(part string) error {
	var text []byte
	var spoolErr error
	err := w.walk(part, func(e element) bool {
		switch {
		case e.isText():
			if text = append(text, e.text...); len(text) > maxRowBytes {
				spoolErr = bufio.ErrTooLong
			}
		case e.closes("si"):
			var place extent
			place, spoolErr = w.texts.put(unescapeCell(text))
			w.shared, text = append(w.shared, place), text[:0]
		}
		return spoolErr == nil
	})
	return errors.Join(err, spoolErr)
}

var cellEscape = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`_x[[:xdigit:]]{4}_`) })

// unescapeCell undoes the spelling of characters that XML cannot hold, such as _x000D_.
func unescapeCell(text []byte) []byte {
	return cellEscape().ReplaceAllFunc(text, func(escape []byte) []byte {
		code, _ := strconv.ParseUint(string(escape[2:6]), 16, 16) // the pattern has checked it
		return []byte(string(rune(code)))
	})
}

// element is the start or the end of an XML element. An end has the text just before it.
type element struct {
	name, parent string
	isEnd        bool
	attrs        []xml.Attr
	text         []byte
}

func (e element) opens(name string) bool  { return !e.isEnd && e.name == name }
func (e element) closes(name string) bool { return e.isEnd && e.name == name }

// isText reports whether e ends a run of a cell's text, and not of its phonetic reading.
func (e element) isText() bool { return e.closes("t") && e.parent != "rPh" }

func (e element) attr(name string) string {
	for _, attr := range e.attrs {
		if attr.Name.Local == name {
			return attr.Value
		}
	}
	return ""
}

// walk streams the elements of a part until visit returns false.
func (w *workbook) walk(part string, visit func(element) bool) error {
	content, err := w.archive.Open(part)
	if err != nil {
		return err
	}
	defer content.Close()
	if info, err := content.Stat(); err != nil || info.Size() < 0 || info.Size() > maxPartBytes {
		return errPartTooLarge
	}
	limited := &io.LimitedReader{R: content}
	decoder, open := xml.NewDecoder(limited), []string{""}
	var text []byte
	for {
		limited.N = maxRowBytes // the decoder holds one token whole
		token, err := decoder.Token()
		switch {
		case limited.N == 0 || len(text) > maxRowBytes:
			return bufio.ErrTooLong
		case errors.Is(err, io.EOF):
			return nil
		case err != nil:
			return fmt.Errorf("%s: %w", part, err)
		case len(open) > maxXMLDepth:
			return fmt.Errorf("%s is nested more than %d deep", part, maxXMLDepth)
		}
		var e element
		switch token := token.(type) {
		case xml.StartElement:
			e = element{name: token.Name.Local, parent: open[len(open)-1], attrs: token.Attr}
			open = append(open, e.name)
		case xml.EndElement:
			open = open[:len(open)-1]
			e = element{name: token.Name.Local, parent: open[len(open)-1], isEnd: true, text: text}
		case xml.CharData:
			text = append(text, token...)
			continue
		default:
			continue
		}
		if !visit(e) {
			return nil
		}
		text = text[:0]
	}
}
