/** The build takes this from the Go toolchain that compiles the wasm, since the two must agree. */
declare module "go:wasm_exec" {}

/** What importing "go:wasm_exec" defines. */
declare class Go {
  importObject: WebAssembly.Imports;
  exit: (code: number) => void;
  readonly exited: boolean;
  run(instance: WebAssembly.Instance): Promise<void>;
}
