import { type InferenceSessionOptions, parseSettings } from "./options.js";
import { readSessionModel, Session } from "./session.js";

/** Runs an ONNX model on the emulated IPU. A session compiles for each set of shapes that it is fed. */
export class InferenceSession extends Session {
  /** Reads and checks the model. One error lists every operator that an output needs, and that is not supported. */
  constructor(options: InferenceSessionOptions) {
    const settings = parseSettings("InferenceSession", options);
    super(settings, readSessionModel(settings));
  }
}
