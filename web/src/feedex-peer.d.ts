// The types of the module that wasm-bindgen generates, so that checking them needs no build.

export * from "../../wasm-peer/src/api";

/** Fetches and starts the wasm. */
export default function init(): Promise<unknown>;
