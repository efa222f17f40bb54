// Command embed shows the library inside a deploy step: it reads a cdk.json
// from standard input, and prints the chart's values or every problem.
//
//	go run ./examples/embed < examples/clusters/cdk.json
package main

import (
	"io"
	"log"
	"os"

	"github.com/gco-io/gcoslurm"
	"github.com/gco-io/gcoslurm/slurmconfig"
)

func main() {
	log.SetFlags(0)
	if err := printValues(os.Stdin, os.Stdout); err != nil {
		log.Fatal(err)
	}
}

func printValues(in io.Reader, out io.Writer) error {
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	result, problems := gcoslurm.Build(gcoslurm.Options{}, slurmconfig.File{Name: "cdk.json", Data: data})
	if err := problems.Err(); err != nil {
		return err
	}
	values, err := result.Encode(gcoslurm.PartValues, gcoslurm.YAML)
	if err != nil {
		return err
	}
	_, err = out.Write(values)
	return err
}
