package server

import (
	"cmp"
	"maps"
	"net/http"
	"reflect"
	"strconv"
	"strings"

	"github.com/go-json-experiment/json/jsontext"

	"github.com/evalspec/evalspec/engine/internal/studio"
)

const openAPIPath = "/v1/openapi.json"

type object = map[string]any

// openAPI describes the routes, with schemas that are read off their Go types.
func openAPI() object {
	types, paths := schemas{}, map[string]object{}
	for _, r := range routes() {
		operation := object{
			"summary": r.summary, "tags": []string{r.subject()}, "parameters": r.parameters(),
			"responses": object{
				strconv.Itoa(r.status): types.body("Success", r.response),
				"default":              types.body("A refusal", reflect.TypeFor[studio.ErrorResponse]()),
			},
		}
		if r.method != http.MethodGet {
			operation["requestBody"] = types.body("The request", r.request)
		}
		if r.access == writes {
			operation["description"] = "Needs a read-write key, if the server has keys."
		}
		if paths[r.path] == nil {
			paths[r.path] = object{}
		}
		paths[r.path][strings.ToLower(r.method)] = operation
	}
	return object{
		"openapi": "3.1.0", "info": object{"title": "evalspec serve", "version": "1"},
		"paths": paths, "security": []object{{"key": []string{}}, {}},
		"components": object{"schemas": types, "securitySchemes": object{"key": object{"type": "http", "scheme": "bearer"}}},
	}
}

func (r route) parameters() (all []object) {
	for segment := range strings.SplitSeq(r.path, "/") {
		if name := strings.Trim(segment, "{}"); name != segment {
			all = append(all, object{"name": name, "in": "path", "required": true, "schema": object{"type": "string"}})
		}
	}
	for _, name := range r.query {
		schema := object{"type": "integer", "minimum": 1}
		if name == "format" {
			schema = object{"enum": []string{"jsonl", "csv"}}
		}
		all = append(all, object{"name": name, "in": "query", "schema": schema})
	}
	return all
}

// schemas holds the named types.
type schemas map[string]object

func (s schemas) body(description string, t reflect.Type) object {
	if t == nil {
		return object{"description": description, "content": object{"*/*": object{}}}
	}
	if t.Kind() == reflect.Pointer {
		t = t.Elem()
	}
	return object{"description": description, "content": object{"application/json": object{"schema": s.of(t)}}}
}

func (s schemas) of(t reflect.Type) object {
	switch t.Kind() {
	case reflect.Pointer:
		return object{"anyOf": []object{s.of(t.Elem()), {"type": "null"}}}
	case reflect.Bool:
		return object{"type": "boolean"}
	case reflect.Int, reflect.Int64:
		return object{"type": "integer"}
	case reflect.Float64:
		return object{"type": "number"}
	case reflect.String:
		return object{"type": "string"}
	case reflect.Map:
		return object{"type": "object", "additionalProperties": s.of(t.Elem())}
	case reflect.Struct:
		return s.ofStruct(t)
	case reflect.Slice, reflect.Array:
		if t != reflect.TypeFor[jsontext.Value]() {
			return object{"type": "array", "items": s.of(t.Elem())}
		}
	}
	return object{}
}

// ofStruct spells a generic type in place, and refers to any other by its package and name.
func (s schemas) ofStruct(t reflect.Type) object {
	name, properties := t.String(), object{}
	schema, reference := object{"type": "object", "properties": properties}, object{"$ref": "#/components/schemas/" + name}
	if strings.Contains(name, "[") {
		reference = schema
	} else if s[name] != nil {
		return reference
	} else {
		s[name] = schema
	}
	for field, kind := range fieldsOf(t) {
		properties[field] = s.of(kind)
	}
	return reference
}

// fieldsOf gives a struct's fields by their JSON names, and nothing for another type.
func fieldsOf(t reflect.Type) map[string]reflect.Type {
	fields := map[string]reflect.Type{}
	if t.Kind() != reflect.Struct {
		return fields
	}
	for field := range t.Fields() {
		if name, _, _ := strings.Cut(field.Tag.Get("json"), ","); field.Anonymous && name == "" {
			maps.Copy(fields, fieldsOf(field.Type))
		} else if field.IsExported() {
			fields[cmp.Or(name, field.Name)] = field.Type
		}
	}
	return fields
}
