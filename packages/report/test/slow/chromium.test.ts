// One file, so that these share a browser and a page.
import "./chromium/address.js";
import "./chromium/reading.js";
import "./chromium/views.js";
