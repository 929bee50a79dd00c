import assert from "node:assert/strict";
import { test } from "node:test";
import { onlyMine } from "../model/mine.ts";
import { guessMine } from "../model/mine_guess.ts";
import { analyse, functionsOf, profileOf } from "./profile.ts";

const program = profileOf([
  { stack: "libc.so.6!start;app!main@/w/src/a.c:3;libc.so.6!memcpy@string/m.S:1", weight: 5 },
  {
    stack: "app!main@/w/src/a.c:4;app!sort@/usr/include/s.h:1>app!less@/w/src/b/c.c:9>app!cmp@/usr/include/s.h:2",
    weight: 3,
  },
  { stack: "libc.so.6!start;plug.so!run", weight: 2 },
  { stack: "", weight: 1 },
]);

test("a sample goes to its innermost frame that matches, inlined or not, and the rest is one row", () => {
  for (const inlines of [false, true]) {
    const rows = functionsOf(analyse(onlyMine(program, /\/src\//), { inlines }));
    assert.deepEqual(rows, { main: "5/8", less: "3/3", "(not my code)": "3/3" });
  }
  assert.deepEqual(functionsOf(analyse(onlyMine(program, /^(app|plug)/))), {
    main: "5/8",
    sort: "3/3",
    run: "2/2",
    "(not my code)": "1/1",
  });
});

test("the guess takes the user's folders and modules, and no library's", () => {
  assert.equal(guessMine([program]), "^/w/src/|^plug\\.so$");
  const node = profileOf(["f@/p/main.js:1;g@/p/lib/g.js:1;h@/p/node_modules/h.js:1;i@node:fs:1;j@j.js:1"]);
  assert.equal(guessMine([node]), "^/p/[^/\\\\]+$|^/p/lib/|^j\\.js$");
  assert.equal(guessMine([profileOf(["a;b"])]), "");
});

test("the guess leaves out Go's standard library and fetched modules, with -trimpath or without", () => {
  const trimmed = profileOf(["f@app/main.go:1;g@slices/sort.go:1;h@x.org/y@v1.2.0/y.go:1;i@runtime/asm_amd64.s:1"]);
  assert.equal(guessMine([trimmed]), "^app/");
  const whole = profileOf([
    "f@/w/src/log/log.go:1;g@/usr/share/go-1.22/src/log/log.go:1;h@/u/sdk/go1.24.1/src/io/io.go:1",
  ]);
  assert.equal(guessMine([whole]), "^/w/src/log/");
});
