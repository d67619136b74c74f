// A network namespace, which stands for one machine.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";

/** Runs `ip` here, or through the command `within`. */
export function ip(command: string, within: string[] = []): void {
  const [program, ...rest] = [...within, "ip", ...command.split(" ")];
  execFileSync(program, rest);
}

export class Namespace {
  /** The command that runs another inside it. */
  readonly within: string[];
  readonly #holder: ChildProcess;

  private constructor(holder: ChildProcess) {
    this.#holder = holder;
    this.within = ["nsenter", `--net=/proc/${holder.pid}/ns/net`];
    ip("link set lo up", this.within);
  }

  static async make(): Promise<Namespace> {
    const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"]);
    await once(holder.stdout, "data");
    return new Namespace(holder);
  }

  /** Gives it an `eth0` at `address`, and returns the name of the other end, which is `outside`. */
  wire(address: string, outside: string[] = []): string {
    const port = `port${this.#holder.pid}`;
    ip(`link add ${port} type veth peer name eth0 netns ${this.#holder.pid}`, outside);
    ip(`link set ${port} up`, outside);
    ip(`addr add ${address}/24 dev eth0`, this.within);
    ip("link set eth0 up", this.within);
    return port;
  }

  /** Runs a shell's `script` inside it. */
  run(script: string): string {
    const [program, ...rest] = [...this.within, "sh", "-ec", script];
    return execFileSync(program, rest, { encoding: "utf8" });
  }

  close(): void {
    this.#holder.kill();
  }
}
