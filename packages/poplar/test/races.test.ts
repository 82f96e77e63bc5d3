import { describe, expect, it } from "vitest";
import { ACCESS } from "../src/kernel/mailbox.js";
import { RaceDetector } from "../src/sanitizer/races.js";
import { forManyChoices } from "./support.js";

const { read, write, handshake } = ACCESS;
const bytesOf = ({ address, bytes }) => Array.from({ length: bytes }, (_, i) => address + i);
const overlap = (a, b) => bytesOf(a).some((byte) => bytesOf(b).includes(byte));

/** The worst conflicts of each access with any earlier one, straight from the definitions. */
function oracle(accesses) {
  const before: Set<number>[] = [];
  return accesses.map((now, n) => {
    const earlier = accesses.slice(0, n);
    before[n] = new Set();
    for (const [i, then] of earlier.entries()) {
      const isSeen =
        now.kind === (read | handshake) && then.kind === (write | handshake) && overlap(now, then);
      if (then.launch === now.launch || isSeen) for (const one of [i, ...before[i]]) before[n].add(one);
    }
    const rivals = now.isOwn ? [] : earlier.filter((then, i) => !then.isOwn && !before[n].has(i));
    const clash = (then) => overlap(now, then) && !(now.kind & then.kind & handshake);
    const isBeside = (byte) =>
      !bytesOf(now).includes(byte) && bytesOf(now).some((own) => own >> 2 === byte >> 2);
    const kinds = {
      write: rivals.filter((then) => then.kind & write && clash(then)),
      read: rivals.filter((then) => now.kind & write && !(then.kind & write) && clash(then)),
      neighbour: rivals.filter((then) => now.kind & then.kind & write && bytesOf(then).some(isBeside)),
    };
    return Object.entries(kinds).find(([, found]) => found.length > 0);
  });
}

function conflictsOf(accesses, detector = new RaceDetector()) {
  const conflicts = accesses.map(({ launch, kind, address, bytes, isOwn }) =>
    detector[isOwn ? "handshake" : "access"](launch, kind, address, bytes),
  );
  detector.sync();
  return conflicts;
}

describe("the race detector", () => {
  const detector = new RaceDetector();

  function compare(accesses, tally) {
    const found = conflictsOf(accesses, detector);
    for (const [i, expected] of oracle(accesses).entries()) {
      expect(found[i]?.with).toBe(expected?.[0]);
      if (expected) expect(expected[1].map(({ launch }) => launch)).toContain(found[i].launch);
      tally.add(expected?.[0]);
    }
  }

  /** Around the end of a page. */
  const randomPlace = (below) => ({ address: 1016 + below(16), bytes: [1, 1, 2, 4, 4, 8][below(6)] });

  it("agrees with an oracle on workers that take turns and shake hands", () => {
    const tally = new Set();
    forManyChoices(14, 400, (below) => {
      const workers = 2 + below(5);
      const accesses = [];
      // A turn is often fenced by flags, so that many accesses are ordered, and many just fail to be.
      for (let turns = 2 + below(10); turns > 0; turns--) {
        const launch = below(workers);
        const shake = (kind) => {
          const isOwn = below(2) === 0;
          const flag = { address: (isOwn ? 4096 : 2048) + below(2), bytes: 1 + below(4), isOwn };
          if (below(4) > 0) accesses.push({ launch, kind: kind | handshake, ...flag });
        };
        shake(read);
        for (let count = below(4); count > 0; count--)
          accesses.push({ launch, kind: below(2) | (below(4) === 0 ? handshake : 0), ...randomPlace(below) });
        shake(write);
      }
      compare(accesses, tally);
    });
    expect(tally).toEqual(new Set(["write", "read", "neighbour", undefined]));
  });

  it("agrees with the oracle on a supervisor's many launches", () => {
    const tally = new Set();
    forManyChoices(15, 150, (below) => {
      let launch = 0;
      const next = () => {
        launch += below(2);
        return { launch, kind: below(5) === 0 ? write : read, ...randomPlace(below) };
      };
      compare(Array.from({ length: 30 }, next), tally);
    });
    expect(tally.size).toBe(4);
  });

  it("follows a barrier through several phases, and misses one that is left out", () => {
    const everyone = (accessesOf) => [0, 1, 2, 3, 4, 5].flatMap(accessesOf);
    const word = (launch, kind, index) => ({ launch, kind, address: 4 * index, bytes: 4 });
    const barrier = [
      ...everyone((me) => word(me, write | handshake, 6 + me)),
      ...everyone((me) => everyone((other) => word(me, read | handshake, 6 + other))),
    ];
    const give = everyone((me) => word(me, write, me));
    const take = everyone((me) => word(me, read, (me + 1) % 6));
    const racesOf = (...phases) => conflictsOf(phases.flat()).flatMap((conflict) => conflict?.with ?? []);
    expect(racesOf(give, barrier, take, barrier, give, barrier, take)).toEqual([]);
    expect(racesOf(give, barrier, take, give)).toEqual(new Array(6).fill("read"));
    expect(racesOf(give, barrier, take, barrier, give, take)).toEqual(new Array(6).fill("write"));
  });
});
