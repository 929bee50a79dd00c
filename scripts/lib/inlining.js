// Which Go packages are compiled to WebAssembly without inlining. Each inlined call adds its code,
// which is worth the download only where the time goes. See docs/wasm-build.md.

const own = (/** @type {string} */ path) => `github.com/symdrop/symdrop/${path}`;

const notInlined = [
  // Libraries that are rarely called, or that spend their time allocating.
  "archive/...",
  "errors",
  "fmt",
  "log",
  "math/big",
  "time",
  "github.com/ianlancetaylor/demangle",
  "github.com/ulikunitz/xz/internal/xlog",
  "golang.org/x/arch/...",
  // Code that runs once for a file, a module or a frame of a crash, and not for each sample or symbol.
  own("profile/core"),
  own("profile/crash"),
  own("profile/minidump"),
  own("profile/symbolicate"),
  own("profile/internal/analyze/annotate"),
  own("profile/internal/catalog/..."),
  own("profile/internal/dump"),
  own("profile/internal/formats"),
  own("profile/internal/guard"),
  own("profile/internal/locate"),
  own("profile/internal/pack"),
  own("symtab/disasm"),
  own("symtab/internal/variables"),
  own("symtab/jitdump"),
  own("symtab/procmaps"),
];

/** The flags for `go build`. */
export const inliningFlags = notInlined.map((pattern) => `-gcflags=${pattern}=-l`);
