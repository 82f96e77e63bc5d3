import * as popdist from "@emu/popdist";
import { Device, DeviceManager, type HostArray, type TargetType, type Type } from "@emu/poplar";
import { checkInteger } from "@emu/poplar/internal";
import type { Address } from "../bridge/peer.js";
import type { Bindings } from "../common/bindings.js";
import { countIpus } from "../common/popdist.js";
import { bytesOf, readElements } from "./numbers.js";

/** The instances of each communicator that was registered. Any other has them all. */
const communicators = new Map<string, readonly number[]>();

function among(communicator: string, work: () => void): void {
  const instances = communicators.get(communicator);
  if (instances) popdist.executeOnInstances(instances, work);
  else work();
}

function collect(
  collective: (data: HostArray) => HostArray,
  [from, to]: readonly Address[],
  numElements: number,
  type: Type,
  communicator: string,
): void {
  among(communicator, () => to.write(0, bytesOf(collective(readElements({ type, numElements }, from)))));
}

function deviceOf(type: TargetType, ipusPerReplica: number, replicas: number): Device {
  const ipus = countIpus(ipusPerReplica, replicas);
  return type === "CPU" ? Device.createCPUDevice(ipus) : new DeviceManager().getDevices(type, ipus)[0];
}

export const POPDIST: Bindings = {
  calls: {
    "popdist::registerCommunicator": (instances: number[], communicator: string) => {
      for (const instance of instances)
        checkInteger("A participant", instance, 0, popdist.getNumInstances() - 1);
      // The instances that are left out would otherwise never join.
      popdist.init();
      communicators.set(communicator, instances);
    },
    "popdist::synchronize": (communicator: string) => among(communicator, popdist.synchronize),
    "popdist::collectives::broadcast": (
      data: Address,
      count: number,
      type: Type,
      root: number,
      communicator: string,
    ) => collect((values) => popdist.broadcast(values, root), [data, data], count, type, communicator),
    "popdist::collectives::allReduceSum": (data: Address, count: number, type: Type, communicator: string) =>
      collect(popdist.allReduceSum, [data, data], count, type, communicator),
    "popdist::collectives::allGather": (
      from: Address,
      to: Address,
      count: number,
      type: Type,
      communicator: string,
    ) => collect(popdist.allGather, [from, to], count, type, communicator),
    "popdist::createGraphOfType": (type: TargetType, ipusPerReplica: number) =>
      popdist.createGraph(deviceOf(type, ipusPerReplica, 1).getTarget()),
    "popdist::getDevice": (type: TargetType, ipusPerReplica: number) =>
      deviceOf(type, ipusPerReplica, popdist.getNumLocalReplicas()),
  },
};
