package crash_test

import (
	"testing"

	"github.com/symdrop/symdrop/profile/crash"
	"github.com/symdrop/symdrop/symtab/input"
)

func TestAProcessTitleIsNoModule(t *testing.T) {
	const inProgram, inLibc = "(+0x1d12)[0x55b4e293fd12]\n", "/lib/libc.so.6(+0x2724a)[0x7f0615d6624a]\n"
	check := func(text, want string) {
		t.Helper()
		p, err := crash.Format.Read(input.Bytes("log", []byte(text)), nil)
		if err != nil {
			t.Fatal(err)
		}
		if got := p.Modules[1:]; got[0].Path != want && got[len(got)-1].Path != want || len(got) > 2 {
			t.Errorf("the modules of %q are %+v, want %s", text, got, want)
		}
	}
	for title, want := range map[string]string{
		"./redis-server *:46391":                         "./redis-server",
		"/usr/bin/redis-server 127.0.0.1:6379 [cluster]": "/usr/bin/redis-server",
		"redis-server unixsocket:/run/redis.sock":        "redis-server",
		"postgres: alice db 10.0.0.1(5432) SELECT":       "postgres",
		"nginx: worker process":                          "nginx",
		"/opt/my app/demo":                               "/opt/my app/demo",
		"demo":                                           "demo",
	} {
		for _, log := range []string{"", "May 1 host app[7]: "} {
			check(log+title+inProgram+log+inLibc+log+title+inProgram, want)
		}
	}
	check("redis-server [::1]:6379"+inProgram, "redis-server")
	check("Backtrace: demo"+inProgram+inLibc+"demo"+inProgram, "demo")
	check("Backtrace: ./demo"+inProgram+inLibc, "./demo")
}
