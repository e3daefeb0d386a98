/** Runs the steps on standard input, and prints what each gave. tests/test_conformance.py judges. */

import { json } from "node:stream/consumers";
import { Client, type ClientOptions, IntentdError } from "../src/index.js";

interface Step {
  address: string;
  client: object;
  call: string;
  args: unknown[];
  options: object;
}

function camel(name: string): string {
  return name.replace(/_(.)/g, (_, letter: string) => letter.toUpperCase());
}

function renamed(options: object): object {
  return Object.fromEntries(Object.entries(options).map(([name, value]) => [camel(name), value]));
}

async function run({ address, client: settings, call, args, options }: Step): Promise<unknown> {
  const { timeout, ...rest } = renamed(settings) as ClientOptions & { timeout?: number };
  const client = new Client(address, { ...rest, timeoutMs: timeout && 1000 * timeout });
  try {
    const given = args.map((value) => value ?? undefined);
    const result = await Reflect.get(client, camel(call)).call(client, ...given, renamed(options));
    if (!result?.[Symbol.asyncIterator]) return result;
    const items = [];
    for await (const item of result) items.push(item);
    return items;
  } catch (error) {
    if (error instanceof IntentdError) return error;
    throw error;
  } finally {
    client.close();
  }
}

function plain(_name: string, value: unknown): unknown {
  if (value instanceof IntentdError) return { error: value.name, id: value.id, bot: value.bot };
  return value === Infinity ? "inf" : (value ?? null);
}

const results = [];
for (const step of (await json(process.stdin)) as Step[]) results.push(await run(step));
process.stdout.write(JSON.stringify(results, plain));
