// The paths that `cargo xtask` finds for the tests.

export function setting(
  name: "FEEDEX_BINARY" | "FEEDEX_CHROMIUM" | "FEEDEX_FIREFOX" | "FEEDEX_PYTHON",
): string {
  const value = process.env[name];
  if (!value) throw new Error(`${name} is unset. Run the tests with \`cargo xtask test\`.`);
  return value;
}
