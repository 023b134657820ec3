// Retakes docs/images/reader.png.

import { Demo } from "./harness.js";

const demo = await Demo.start();
const page = await demo.open(demo.greeting.readers[0], { viewport: { width: 1000, height: 680 } });
await page.locator(".why > summary").first().click();
await page.screenshot({ path: "../../../docs/images/reader.png" });
await demo.stop();
