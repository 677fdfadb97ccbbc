// @ts-check
// The fofxd feed in a browser, with no dependencies. The field numbers are those of proto/fofxd.proto.

/**
 * @typedef {{ path: string, files: Map<string, Uint8Array> }} Effect
 * @typedef {object} Listener
 * @property {(effect: Effect) => void} effect Throws if the game cannot draw with it.
 * @property {(path: string, message: string) => void} failed
 * @property {(path: string) => void} removed
 * @property {(problem: string) => void} connection The problem is empty once connected.
 */

const PROTOCOL = 1;
const RETRY_MS = 500;

/**
 * Follows a daemon for as long as the page lives, across restarts.
 * @param {string} url @param {string} name @param {string[]} flavors @param {Listener} listener
 */
export function follow(url, name, flavors, listener) {
  /** The digest of each effect by path; empty for one that the next daemon must send again. */
  const held = /** @type {Map<string, Uint8Array>} */ (new Map());

  function connect() {
    const socket = new WebSocket(url);
    // A browser does not tell a page why a handshake failed.
    let problem = "No connection. Is fofxd running, is the token right, and is this page's origin in `origins`?";
    socket.binaryType = "arraybuffer";
    socket.onopen = () => {
      const entries = [...held].map(([path, digest]) => field(4, join([field(1, path), field(2, digest)])));
      socket.send(field(2, join([field(1, PROTOCOL), field(2, name), ...flavors.map((it) => field(3, it)), ...entries])));
    };
    socket.onclose = () => {
      listener.connection(problem);
      setTimeout(connect, RETRY_MS);
    };
    socket.onmessage = ({ data }) => {
      const message = new Message(new Uint8Array(data));
      const [hello, refused, effect, failed, removed] = [1, 2, 3, 4, 5].map((number) => message.messages(number)[0]);
      if (hello) listener.connection("");
      if (refused) problem = refused.text(1);
      if (effect) socket.send(field(3, apply(effect)));
      if (failed) {
        held.set(failed.text(1), new Uint8Array());
        const lines = failed.messages(3).map((it) => `${it.text(3)}:${it.number(4)}:${it.number(5)}: ${it.text(6)}`);
        listener.failed(failed.text(1), lines.join("\n"));
      }
      if (removed) {
        held.delete(removed.text(1));
        listener.removed(removed.text(1));
      }
    };
  }

  /** @param {Message} effect @returns {Uint8Array} The `Applied` message. */
  function apply(effect) {
    const path = effect.text(1);
    let error = "";
    try {
      listener.effect({ path, files: new Map(effect.messages(4).map((file) => [file.text(1), file.bytes(3)])) });
    } catch (thrown) {
      error = String(thrown);
      listener.failed(path, `${path}: ${error}`);
    }
    held.set(path, error ? new Uint8Array() : effect.bytes(3).slice());
    return join([field(1, path), field(2, effect.number(2)), field(3, error)]);
  }

  connect();
}

/** A decoded protobuf message. Fields that nobody asks for are ignored, so a newer daemon may add some. */
class Message {
  /** @type {[number, number | Uint8Array][]} */
  #fields = [];

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    let at = 0;
    const varint = () => {
      let value = 0;
      for (let scale = 1, more = true; more; scale *= 128) {
        more = bytes[at] > 127;
        value += (bytes[at++] & 127) * scale;
      }
      return value;
    };
    const take = (/** @type {number} */ size) => bytes.subarray(at, (at += size));
    while (at < bytes.length) {
      const key = varint();
      const type = key & 7;
      this.#fields.push([key >> 3, type === 0 ? varint() : take(type === 2 ? varint() : type === 1 ? 8 : 4)]);
    }
  }

  /** @param {number} number */
  #all(number) {
    return this.#fields.filter((it) => it[0] === number).map((it) => it[1]);
  }

  /** @param {number} number */
  number(number) {
    return /** @type {number} */ (this.#all(number).at(-1) ?? 0);
  }

  /** @param {number} number */
  bytes(number) {
    return /** @type {Uint8Array} */ (this.#all(number).at(-1) ?? new Uint8Array());
  }

  /** @param {number} number */
  text(number) {
    return new TextDecoder().decode(this.bytes(number));
  }

  /** @param {number} number @returns {Message[]} */
  messages(number) {
    return this.#all(number).map((bytes) => new Message(/** @type {Uint8Array} */ (bytes)));
  }
}

/** @param {number} number @param {number | string | Uint8Array} value */
function field(number, value) {
  if (typeof value === "number") return join([varint(number << 3), varint(value)]);
  const bytes = typeof value === "string" ? new TextEncoder().encode(value) : value;
  return join([varint((number << 3) | 2), varint(bytes.length), bytes]);
}

/** @param {number} value @returns {number[]} */
function varint(value) {
  return value < 128 ? [value] : [(value % 128) + 128, ...varint(Math.floor(value / 128))];
}

/** @param {Iterable<number>[]} parts */
function join(parts) {
  return Uint8Array.from(parts.flatMap((part) => [...part]));
}
