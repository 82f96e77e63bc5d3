// The libraries read a stack for each call that they record, and vitest maps every frame of a stack through source maps
// anew. That took a third of the time of some tests, so each frame is mapped once.
const format = Error.prepareStackTrace;
const lines = new Map();

function lineOf(frame) {
  const key = frame.toString();
  if (!lines.has(key)) lines.set(key, format({}, [frame]).replace(/^.*/, ""));
  return lines.get(key);
}

const formatEachFrameOnce = (error, frames) => format(error, []) + frames.map(lineOf).join("");

// vitest runs this file before each test file, and test files share a process.
if (format.name !== formatEachFrameOnce.name) Error.prepareStackTrace = formatEachFrameOnce;
