/** The moves between tiles and the host. */
import type { CopyRange, Transfer } from "../compiled/copies.js";
import { type Type, typeNamed } from "../target/type.js";
import type { Image } from "./image.js";
import type { Addresses, Layout } from "./layout.js";
import { MoveList, type Moves } from "./moves.js";

/** The host's end of each move is an offset into the tensor's bytes. */
export interface LinkedTransfer extends Moves {
  readonly type: Type;
  readonly bytes: number;
  /** The image in whose scratch the tensor is put together. With none, the runs are so few or long that the host copies each itself. */
  readonly staging: Image | undefined;
  /** With a transposition, the moves keep the variable's order, and the transposition gives the tensor's. */
  readonly transposition: Moves | undefined;
}

const DIRECT = { runs: 4, bytesPerRun: 2048 };
/** Two hops take twice the room. */
const MAX_TWO_HOP_BYTES = 2 ** 30;

export class TransferLinker {
  /** For each image, the most that a transfer stages there. */
  readonly stagingBytes = new Map<Image, number>();

  constructor(
    private readonly copies: Int32Array,
    private readonly layout: Layout,
    private readonly takeShortcuts: boolean,
  ) {}

  link(transfer: Transfer, direction: "to-buffer" | "from-buffer", addresses?: Addresses): LinkedTransfer {
    const { layout } = this;
    const { bytes } = transfer;
    const movesOf = (range: CopyRange, image: Image | undefined): MoveList => {
      const moves = new MoveList(layout);
      moves.add(this.copies, range, image, 0, direction, addresses);
      return moves;
    };
    const hops = this.takeShortcuts && bytes <= MAX_TWO_HOP_BYTES ? transfer.inTwoHops : undefined;
    const inPlace = movesOf(hops?.inOrder ?? transfer, undefined);
    const tensor = { type: typeNamed(transfer.type), bytes };
    if (!hops && inPlace.isPlain && inPlace.count <= Math.max(DIRECT.runs, bytes / DIRECT.bytesPerRun))
      return { ...inPlace.finish(), ...tensor, staging: undefined, transposition: undefined };

    const [home, ...others] = inPlace.sources;
    const staging = others.length > 0 ? layout.hostImage : home;
    this.stagingBytes.set(staging, Math.max(this.stagingBytes.get(staging) ?? 0, bytes * (hops ? 2 : 1)));
    const moves = staging === home ? inPlace : movesOf(hops?.inOrder ?? transfer, staging);
    const transposition = hops && movesOf(hops.transposition, staging).finish();
    return { ...moves.finish(), ...tensor, staging, transposition };
  }
}
