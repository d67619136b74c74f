// Scripts that run in a page before the reader does, to pass for another kind of device.

declare global {
  var setDataSaver: (on: boolean) => void;
}

/** Earns the full budget of neighbours, whatever this machine has. */
export function capableDevice(): void {
  for (const name of ["hardwareConcurrency", "deviceMemory"]) {
    Object.defineProperty(navigator, name, { value: 8 });
  }
}

/** Starts with the data saver on. */
export function dataSaver(): void {
  const connection = Object.assign(new EventTarget(), { saveData: true });
  Object.defineProperty(navigator, "connection", { value: connection });
  globalThis.setDataSaver = (on) => {
    connection.saveData = on;
    connection.dispatchEvent(new Event("change"));
  };
}
