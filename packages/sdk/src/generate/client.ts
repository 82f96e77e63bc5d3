/** The generated files of the client library. */
import { EXCEPTIONS } from "../bindings/exceptions.js";
import {
  CLIENT_CODES,
  Reply,
  Request,
  SERVER_DESCRIPTOR,
  STALE_SDK_STATUS,
  Tag,
} from "../bridge/protocol.js";
import { generateBodies, generateTypes } from "./bodies.js";
import { type Declarations, readDeclarations } from "./declarations.js";
import { tokenise } from "./tokens.js";

/** Where the library finds its server. */
export interface Installation {
  readonly node: string;
  readonly server: string;
  readonly folder: string;
  readonly digest: string;
}

/** Every byte is escaped, so that any path stays text. */
function literal(text: string): string {
  return `"${[...Buffer.from(text)].map((byte) => `\\${byte.toString(8).padStart(3, "0")}`).join("")}"`;
}

function protocolHeader(): string {
  const enums = Object.entries({ Request, Reply, Tag }).map(([name, values]) => {
    const enumerators = Object.entries(values).map(([key, value]) => `${key} = ${value}`);
    return `enum class ${name} : unsigned char { ${enumerators.join(", ")} };`;
  });
  const codes = Object.entries(CLIENT_CODES).map(
    ([name, code]) => `constexpr const char *${name}Code = "${code}";`,
  );
  return `#pragma once
namespace emu {
constexpr int serverDescriptor = ${SERVER_DESCRIPTOR};
constexpr int staleSdkStatus = ${STALE_SDK_STATUS};
${[...enums, ...codes].join("\n")}
}
`;
}

function settings({ node, server, folder, digest }: Installation): string {
  return `#include "server_process.hpp"
#include "value.hpp"
#include <popdist/context.hpp>
#include <poplar/exceptions.hpp>
#include <poputil/exceptions.hpp>
const emu::Installation emu::installation = {${[node, server, folder, digest].map(literal).join(", ")}};
void emu::raise(const std::string &className, const std::string &message) {
${EXCEPTIONS.map((name) => `  if (className == "${name}") throw ${name}(message);`).join("\n")}
  failBinding("there is no exception " + className);
}
`;
}

/** What the headers declare. `headers` holds their texts, by their paths from `include`. */
export function declarationsOf(headers: ReadonlyMap<string, string>): Declarations {
  return readDeclarations(tokenise([...headers.values()]));
}

/** By their names. The bodies are in two files, which compile side by side. */
export function generateClient(
  headers: ReadonlyMap<string, string>,
  installation: Installation,
): Map<string, string> {
  const declarations = declarationsOf(headers);
  const bodiesOf = (isPoplars: boolean): string =>
    generateBodies(
      declarations.prototypes.filter(({ namespaces }) => (namespaces[0] === "poplar") === isPoplars),
      declarations,
    );
  return new Map([
    ["poplibs.cpp", bodiesOf(false)],
    ["poplar.cpp", bodiesOf(true)],
    ["settings.cpp", settings(installation)],
    ["protocol.hpp", protocolHeader()],
    ["types.hpp", generateTypes(declarations, [...headers.keys()])],
  ]);
}
