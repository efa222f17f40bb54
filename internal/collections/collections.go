// Package collections has the operations on slices that the standard library omits.
// None modifies its argument. An empty result is a nil slice, or an empty map.
package collections

import "slices"

// Map returns the result of convert for each item.
func Map[T, U any](items []T, convert func(T) U) []U {
	converted := slices.Grow([]U(nil), len(items))
	for i := range items {
		converted = append(converted, convert(items[i]))
	}
	return converted
}

// Filter returns the items that match.
func Filter[T any](items []T, matches func(T) bool) (matching []T) {
	for i := range items {
		if matches(items[i]) {
			matching = append(matching, items[i])
		}
	}
	return matching
}

// ToSet returns a map in which each item is true.
func ToSet[T comparable](items []T) map[T]bool {
	set := make(map[T]bool, len(items))
	for _, item := range items {
		set[item] = true
	}
	return set
}

// IndexBy maps each key to the address of the last item that has it.
func IndexBy[T any, K comparable](items []T, getKey func(*T) K) map[K]*T {
	index := make(map[K]*T, len(items))
	for i := range items {
		index[getKey(&items[i])] = &items[i]
	}
	return index
}

// Deduplicate returns the first occurrence of each item, in order.
func Deduplicate[T comparable](items []T) []T {
	return DeduplicateBy(items, func(item T) T { return item })
}

// DeduplicateBy returns the first item with each key, in order.
func DeduplicateBy[T any, K comparable](items []T, getKey func(T) K) (unique []T) {
	seen := make(map[K]bool, len(items))
	for _, item := range items {
		if key := getKey(item); !seen[key] {
			seen[key], unique = true, append(unique, item)
		}
	}
	return unique
}
