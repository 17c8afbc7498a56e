package databasetest

import (
	"crypto/rand"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"syscall"
	"testing"
	"time"
)

const (
	// patience only bounds a test that has already failed.
	patience = time.Minute
	// nobody runs the server for root, whom PostgreSQL refuses.
	nobody = 65534
)

// Server is a PostgreSQL of one test's own, on the loopback interface.
type Server struct {
	t        testing.TB
	bin, dir string
	password string
	port     int

	process *os.Process // nil while it is down
	ended   chan struct{}
}

// Start starts a server with one empty database, and ends it at cleanup. It
// skips the test if PostgreSQL is not installed.
func Start(t testing.TB) *Server {
	t.Helper()
	s := &Server{t: t, bin: programs(t), password: rand.Text()}
	// Another user could not reach into t.TempDir.
	dir, err := os.MkdirTemp("", "ork-postgres-")
	check(t, err)
	s.dir = dir
	t.Cleanup(func() {
		s.Kill()
		check(t, os.RemoveAll(dir))
	})
	check(t, os.WriteFile(filepath.Join(dir, "password"), []byte(s.password), 0o644))
	if os.Getuid() == 0 {
		check(t, os.Chown(dir, nobody, nobody))
	}
	initdb := s.command("initdb", "-D", "data", "-U", "ork", "--pwfile=password", "--auth=password", "--no-sync", "--no-locale", "-E", "UTF8")
	if out, err := initdb.CombinedOutput(); err != nil {
		t.Fatalf("initdb: %v\n%s", err, out)
	}
	for range 3 { // another program can take the port first
		s.port = freePort(t)
		if err = s.start(); err == nil {
			break
		}
	}
	check(t, err)
	check(t, execute(s.url("postgres"), "CREATE DATABASE ork"))
	return s
}

// URL stays the same through Restart and Wipe.
func (s *Server) URL() string { return s.url("ork") }

func (s *Server) url(database string) string {
	return fmt.Sprintf("postgres://ork:%s@127.0.0.1:%d/%s?sslmode=disable", s.password, s.port, database)
}

// Kill ends the server as a crash would. What was committed is kept.
func (s *Server) Kill() {
	if s.process == nil {
		return
	}
	// Unlike SIGKILL, this has it take its children along.
	_ = s.process.Signal(syscall.SIGQUIT) // it may have ended by itself
	<-s.ended
	s.process = nil
}

// Restart kills the server if it is up, and returns once it answers again.
func (s *Server) Restart() {
	s.t.Helper()
	s.Kill()
	check(s.t, s.start())
}

// Wipe drops the database, which ends its sessions, and creates it empty.
func (s *Server) Wipe() {
	s.t.Helper()
	check(s.t, execute(s.url("postgres"), "DROP DATABASE ork WITH (FORCE)", "CREATE DATABASE ork"))
}

func (s *Server) start() error {
	log, err := os.Create(filepath.Join(s.dir, "log"))
	if err != nil {
		return err
	}
	defer log.Close()
	cmd := s.command("postgres", "-D", "data", "-h", "127.0.0.1", "-p", strconv.Itoa(s.port), "-k", "",
		"-c", "fsync=off", "-c", "shared_buffers=16MB", "-c", "dynamic_shared_memory_type=mmap")
	cmd.Stderr = log
	if err := cmd.Start(); err != nil {
		return err
	}
	ended := make(chan struct{})
	s.process, s.ended = cmd.Process, ended
	go func() {
		_ = cmd.Wait() // its log says more
		close(ended)
	}()
	for deadline := time.After(patience); ; {
		if err = execute(s.url("postgres")); err == nil {
			return nil
		}
		select {
		case <-time.After(20 * time.Millisecond):
			continue
		case <-ended:
		case <-deadline:
		}
		s.Kill()
		said, _ := os.ReadFile(log.Name())
		return fmt.Errorf("PostgreSQL did not start: %w\n%s", err, said)
	}
}

func (s *Server) command(name string, args ...string) *exec.Cmd {
	cmd := exec.Command(filepath.Join(s.bin, name), args...)
	cmd.Dir = s.dir
	cmd.SysProcAttr = endsWithParent()
	if os.Getuid() == 0 {
		cmd.SysProcAttr.Credential = &syscall.Credential{Uid: nobody, Gid: nobody}
	}
	return cmd
}

// programs finds PostgreSQL's folder, which Debian keeps off the PATH.
func programs(t testing.TB) string {
	t.Helper()
	if found, _ := filepath.Glob("/usr/lib/postgresql/*/bin/initdb"); len(found) > 0 {
		return filepath.Dir(found[len(found)-1])
	}
	initdb, err := exec.LookPath("initdb")
	if err != nil {
		t.Skip("needs PostgreSQL's server: install it, and have initdb on the PATH")
	}
	return filepath.Dir(initdb)
}

func freePort(t testing.TB) int {
	t.Helper()
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	check(t, err)
	defer listener.Close()
	return listener.Addr().(*net.TCPAddr).Port
}
