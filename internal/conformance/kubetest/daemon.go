package kubetest

import (
	"fmt"
	"net"
	"os"
	"os/exec"
	"runtime"
	"strconv"
	"syscall"
	"time"
)

const timeout = 5 * time.Minute

type daemon struct {
	cmd     *exec.Cmd
	logPath string
	exited  chan struct{}
}

func (c *Cluster) startDaemon(program string, args ...string) error {
	log, err := os.Create(c.filePath(program + ".log"))
	if err != nil {
		return err
	}
	defer log.Close()
	d := &daemon{cmd: exec.Command(program, args...), logPath: log.Name(), exited: make(chan struct{})}
	d.cmd.Dir, d.cmd.Stdout, d.cmd.Stderr = c.directory, log, log
	d.cmd.Env = []string{"GOGC=400"}                                     // the caller's proxy and cluster settings are not inherited
	d.cmd.SysProcAttr = &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} // a test that panics leaves nothing running
	started := make(chan error)
	go func() {
		// Pdeathsig fires when the starting thread ends, so the thread is reserved for this goroutine.
		runtime.LockOSThread()
		defer runtime.UnlockOSThread()
		started <- d.cmd.Start()
		_ = d.cmd.Wait()
		close(d.exited)
	}()
	if err := <-started; err != nil {
		return err
	}
	c.daemons = append(c.daemons, d)
	return nil
}

func (d *daemon) stop() {
	_ = d.cmd.Process.Kill()
	<-d.exited
}

// exitError returns an error with the last lines of the log if the daemon has exited.
func (d *daemon) exitError() error {
	select {
	case <-d.exited:
		log, _ := os.ReadFile(d.logPath)
		return fmt.Errorf("%s exited:\n%s", d.cmd.Args[0], log[max(0, len(log)-2000):])
	default:
		return nil
	}
}

// retryUntilSuccess calls attempt until it succeeds, a daemon exits or the timeout expires.
func (c *Cluster) retryUntilSuccess(description string, attempt func() error) error {
	start := time.Now()
	for {
		err := attempt()
		if err == nil {
			return nil
		}
		for _, d := range c.daemons {
			if err := d.exitError(); err != nil {
				return err
			}
		}
		elapsed := time.Since(start)
		if elapsed > timeout {
			return fmt.Errorf("waiting for %s: %w", description, err)
		}
		time.Sleep(min(2*time.Millisecond+elapsed/4, 250*time.Millisecond))
	}
}

func findFreePorts(count int) ([]string, error) {
	var ports []string
	for range count {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer listener.Close() // kept open until all are chosen, so that they differ
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}
