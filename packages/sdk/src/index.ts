export { type SdkOptions, writeSdk } from "./folder/write-sdk.js";
