package tree

import (
	"bytes"
	"encoding/json/jsontext"
)

// EncodeJSON returns the value as compact JSON, with members in order.
func (n *Node) EncodeJSON() ([]byte, error) {
	var out bytes.Buffer
	err := n.encode(jsontext.NewEncoder(&out))
	return bytes.TrimSpace(out.Bytes()), err
}

func (n *Node) encode(e *jsontext.Encoder) error {
	begin, end := jsontext.BeginArray, jsontext.EndArray
	switch n.Kind {
	case Null:
		return e.WriteToken(jsontext.Null)
	case Bool, Number:
		return e.WriteValue(jsontext.Value(n.Text))
	case String, Plain:
		return e.WriteToken(jsontext.String(n.Text))
	case Object:
		begin, end = jsontext.BeginObject, jsontext.EndObject
	}
	err := e.WriteToken(begin)
	for i := 0; err == nil && i < len(n.Children); i++ {
		if n.Kind == Object {
			err = e.WriteToken(jsontext.String(n.Children[i].Key))
		}
		if err == nil {
			err = n.Children[i].encode(e)
		}
	}
	if err != nil {
		return err
	}
	return e.WriteToken(end)
}
