/** The profile's layout, which docs/profile.md describes. Everything here is plain JSON. Cycles are estimates. */
import type { Finding } from "../debug/finding.js";
import type { DebugRecord } from "../debug/records.js";
import type { Arch } from "../target/architectures.js";
import type { VertexKind } from "../vertex/vertex-type.js";
import type { TileSeries } from "./series.js";

/** Estimated cycles. `total` is the sum of the other three. */
export interface CycleCounts {
  readonly total: number;
  readonly compute: number;
  readonly exchange: number;
  readonly sync: number;
}

/** What a tile's bytes are for. `temporaries` and `exchangeBuffers` are those live at the tile's own peak. */
export type MemoryCategory =
  | "constants"
  | "variables"
  | "temporaries"
  | "exchangeBuffers"
  | "vertexState"
  | "vertexCode"
  | "exchangeCode"
  | "controlCode"
  | "gaps";

/** Something that the allocator placed: a variable, a constant, or a compute set's exchange buffers. */
export interface VariableRecord {
  readonly kind: "variable" | "constant" | "buffers";
  readonly name: string;
  readonly debugId: number;
  /** Buffers have neither. */
  readonly type?: string;
  readonly shape?: number[];
  readonly bytes: number;
  readonly bytesByTile: TileSeries;
  /** From the start of each tile that holds some of it. */
  readonly offsetByTile: TileSeries;
  /** The points of `liveness` at which it is live, as [first, last] pairs laid flat. Empty if nothing uses it. */
  readonly lifetime: "always" | number[];
}

/** The vertices of one type in one compute set. A profile from release 0.1.0 lacks the optional keys. */
export interface VertexTypeRecord {
  readonly name: string;
  readonly kind: VertexKind;
  readonly count: number;
  /** How many of them are C++ with no estimate, whose cycles are counted as they run. */
  readonly counted?: number;
  /** How many have an estimate: from `setPerfEstimate`, a `cycles` function or a library's formula. */
  readonly declared?: number;
  /** How many have neither an estimate nor a count, and got the default. */
  readonly defaulted: number;
  /** Summed over them, for one run: a worker's cycles for plain vertices, and otherwise the tile's. */
  readonly cycles: number;
  /** The same sum of what C++ vertices counted, even those whose declared estimate wins. Before a run, 0. */
  readonly countedCycles?: number;
}

/** What every phase has. */
export interface PhaseCycles {
  /** Of the slowest tile. */
  readonly cycles: number;
  /** Each IPU's part, where there are several and none waits for another. Otherwise all start and end the phase together. */
  readonly cyclesByIpu?: number[];
}

/** A compute set's vertices running. Where `followsData`, cycles are the mean of the runs. */
export interface ComputePhase extends PhaseCycles {
  readonly kind: "compute";
  readonly cyclesByTile: TileSeries;
  readonly followsData: boolean;
  /** Present while such a phase has not run. Counted vertices then have 0 cycles, and `cycles` functions the default. */
  readonly needsRun?: true;
  readonly flops: number;
  /** The size of all that the vertices are connected to. */
  readonly edgeBytes: number;
  readonly vertexTypes: VertexTypeRecord[];
}

/** Data moving between tiles, and within them. */
export interface ExchangePhase extends PhaseCycles {
  readonly kind: "exchange";
  readonly cyclesByTile: TileSeries;
  /** Received from other tiles. A byte that many tiles receive counts once for each, also in `sentByTile`. */
  readonly bytes: number;
  readonly sentByTile: TileSeries;
  readonly receivedByTile: TileSeries;
  /** Copied within tiles. */
  readonly localBytes: number;
}

/** A part of one run of a step. It lasts as long as its slowest tile. `link` is the wait for other IPUs' data. */
export type PhaseRecord =
  | ComputePhase
  | ExchangePhase
  | (PhaseCycles & { readonly kind: "link" | "host"; readonly bytes: number })
  | (PhaseCycles & { readonly kind: "sync" });

/** One distinct program, however often it runs. */
export interface StepRecord {
  /** The class of program, such as `Execute`. */
  readonly label: string;
  /** Its compute set's path name, or its own. */
  readonly name: string;
  /** Its compute set's context, or its own. */
  readonly debugId: number | null;
  /** Indices in `steps`, all below its own. */
  readonly children: number[];
  /** How often it ran; for a `RepeatWhile…`, how often its predicate was tested. */
  readonly runs: number;
  /** Of all those runs, apart from its children's. */
  readonly cycles: CycleCounts;
  /** One run, as indices in `phases`. */
  readonly phases: number[];
}

/** What compiling a graph decided. */
export interface GraphProfile {
  readonly version: 1;
  /** One replica's. */
  readonly target: {
    readonly arch: Arch;
    readonly numIPUs: number;
    readonly tilesPerIPU: number;
    readonly bytesPerTile: number;
    readonly clockHz: number;
    /** The replication factor, if that is not 1. */
    readonly replicas?: number;
  };
  readonly memory: {
    /** The bytes that each tile needs, gaps and stacks included. */
    readonly byTile: number[];
    /** On each tile, these add up to `byTile`. A profile from release 0.1.0 lacks the `stacks` of C++ vertices. */
    readonly byCategory: Readonly<Record<MemoryCategory, TileSeries>> & { readonly stacks?: TileSeries };
    /** The address of a tile's first byte, and the offset of its interleaved region. */
    readonly baseAddress: number;
    readonly interleavedOffset: number;
  };
  readonly vertices: number;
  readonly edges: number;
  readonly computeSets: number;
  /** Tiles that hold at least one vertex. */
  readonly tilesUsed: number;
  readonly variables: VariableRecord[];
  /** The points of the programs: the step at each, and the bytes of `variables` that are live there. */
  readonly liveness: { readonly steps: number[]; readonly bytes: number[] };
  readonly debug: DebugRecord[];
}

/** What the runs so far have cost. */
export interface ExecutionProfile {
  /** The time that has passed. Where IPUs work side by side, only the slowest one's steps count. */
  readonly cycles: CycleCounts;
  /** With several IPUs, the cycles of the phases that each took part in. For the rest of `cycles` that IPU waited. */
  readonly ipus?: CycleCounts[];
  /** With several replicas, the one whose runs these are. */
  readonly replica?: number;
  /** Received from other tiles. */
  readonly exchangeBytes: number;
  /** The three parts of `cycles.exchange`; the part of `exchangeBytes` that crossed IPUs; the host's bytes. */
  readonly exchange: {
    readonly internalCycles: number;
    readonly linkCycles: number;
    readonly hostCycles: number;
    readonly linkBytes: number;
    readonly hostBytes: number;
  };
  readonly flops: number;
  /** The engine's programs: each one's index in `steps`, and how often `run` started it. */
  readonly programs: { readonly step: number; readonly runs: number }[];
  readonly steps: StepRecord[];
  readonly phases: PhaseRecord[];
  /** The steps that cost cycles, in the order that they ran. A step's last entry stands for all its later runs. */
  readonly trace: number[];
  /** With several IPUs, the length of `trace` when each run ended, and so all the IPUs waited for the slowest. */
  readonly runEnds?: number[];
  /** What the sanitizer has found. */
  readonly findings: Finding[];
}

/** What a graph needs and what its runs have cost, as plain JSON. Cycles are estimates. */
export interface Profile extends GraphProfile, ExecutionProfile {}
