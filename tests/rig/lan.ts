// Machines on a network of their own, each a network namespace on one bridge. It needs the private
// network that `tests/in-netns` makes.

import { type ChildProcess, execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import { Relay } from "./relay";

/** Two addresses of the test's own machine, so that a relay can lose one and keep the other. */
export const WEB = "10.78.0.1";
export const BACKEND = "10.78.0.2";
export const HAS_LAN = Boolean(process.env.FEEDEX_PRIVATE_NETWORK);

const BRIDGE = "cluster0";

function ip(command: string, within: string[] = []): void {
  const [program, ...rest] = [...within, "ip", ...command.split(" ")];
  execFileSync(program, rest);
}

export interface Machine {
  /** How sites know it: the contact in its User-Agent. */
  name: string;
  address: string;
  relay: Relay;
  within: string[];
}

export class Lan {
  readonly machines: Machine[] = [];
  readonly #holders: ChildProcess[] = [];

  constructor() {
    ip(`link add ${BRIDGE} type bridge`);
    for (const address of [WEB, BACKEND]) ip(`addr add ${address}/24 dev ${BRIDGE}`);
    ip(`link set ${BRIDGE} up`);
  }

  /** Starts a relay on a new machine. */
  async add(options: string[]): Promise<Machine> {
    const holder = spawn("unshare", ["--net", "sh", "-c", "echo; exec cat"]);
    const index = this.#holders.push(holder) - 1;
    await once(holder.stdout, "data");
    const within = ["nsenter", `--net=/proc/${holder.pid}/ns/net`];
    const [name, address, port] = [`robot-${index}`, `10.78.0.${10 + index}`, `port${holder.pid}`];
    ip(`link add ${port} type veth peer name eth0 netns ${holder.pid}`);
    ip(`link set ${port} master ${BRIDGE} up`);
    for (const command of [
      `addr add ${address}/24 dev eth0`,
      "link set eth0 up",
      "link set lo up",
    ]) {
      ip(command, within);
    }
    const all = ["--contact", `${name}@example.org`, ...options];
    const relay = await Relay.start(all, `http://${address}:8080/`, within);
    const machine = { name, address, relay, within };
    this.machines.push(machine);
    return machine;
  }

  /** Parts a machine from the others and from `BACKEND`, or joins it again. It keeps `WEB`. */
  cut(machine: Machine, isCut: boolean): void {
    const others = this.machines.filter((other) => other !== machine).map(({ address }) => address);
    for (const address of [BACKEND, ...others]) {
      ip(`route ${isCut ? "add" : "del"} blackhole ${address}`, machine.within);
    }
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const { relay } of this.machines) await relay.stop();
    for (const holder of this.#holders) holder.kill();
    ip(`link del ${BRIDGE}`);
  }
}
