package tree

import "strconv"

// Finder looks up children. It indexes large mappings, so that a lookup of every member
// stays linear. The zero value is ready to use, and is not safe for concurrent use.
type Finder struct{ members map[*Node]map[string]*Node }

// FindChild returns the member of n with that key or the item with that index, or nil.
func (f *Finder) FindChild(n *Node, key string) *Node {
	if n.Kind == List {
		if i, err := strconv.Atoi(key); err == nil && 0 <= i && i < len(n.Children) {
			return &n.Children[i]
		}
		return nil
	}
	if len(n.Children) < 32 {
		return n.Get(key)
	}
	if f.members[n] == nil {
		index := make(map[string]*Node, len(n.Children))
		for i := range n.Children {
			index[n.Children[i].Key] = &n.Children[i]
		}
		if f.members == nil {
			f.members = map[*Node]map[string]*Node{}
		}
		f.members[n] = index
	}
	return f.members[n][key]
}
