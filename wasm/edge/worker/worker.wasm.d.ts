// Workers compile an imported wasm file when they are deployed.
declare const module: WebAssembly.Module;
export default module;
