// Usage: node play.mjs FILE SECONDS...  Plays each clip of a GLB or FBX file in three.js.
// Prints JSON: for each clip, its duration, and the vertices that show at each of the times.
import { readFileSync } from "node:fs";
import { AnimationMixer, Box3, LoopOnce, Texture, TextureLoader, Vector3 } from "three";
import { FBXLoader } from "three/addons/loaders/FBXLoader.js";
import { GLTFLoader } from "three/addons/loaders/GLTFLoader.js";

const [path, ...times] = process.argv.slice(2);
const isFbx = path.endsWith(".fbx");
// What is smaller than this hides by being tiny. FBX is in centimetres.
const tiny = isFbx ? 2e-2 : 2e-4;

async function load() {
  const data = new Uint8Array(readFileSync(path)).buffer;
  // Decoding an image needs a browser.
  TextureLoader.prototype.load = () => new Texture();
  globalThis.window = { URL };
  const noImages = () => ({ name: "no_images", loadTexture: async () => new Texture() });
  if (!isFbx) return new GLTFLoader().register(noImages).parseAsync(data, "");
  const scene = new FBXLoader().parse(data, "");
  return { scene, animations: scene.animations };
}

function shownPoints(scene) {
  const found = [];
  scene.updateMatrixWorld(true);
  scene.traverse((mesh) => {
    if (!mesh.isMesh) return;
    const points = Array.from({ length: mesh.geometry.attributes.position.count }, (_, index) =>
      mesh.getVertexPosition(index, new Vector3()).applyMatrix4(mesh.matrixWorld),
    );
    const size = new Box3().setFromPoints(points).getSize(new Vector3());
    if (Math.max(...size) > tiny) found.push(points.flatMap((point) => [...point]));
  });
  return found.flat();
}

const { scene, animations } = await load();
const mixer = new AnimationMixer(scene);
const clips = {};
for (const clip of animations) {
  const points = times.map((time) => {
    mixer.stopAllAction();
    const action = mixer.clipAction(clip).setLoop(LoopOnce);
    action.clampWhenFinished = true;
    action.play();
    mixer.setTime(Number(time));
    return shownPoints(scene);
  });
  clips[clip.name] = { duration: clip.duration, points };
}
console.log(JSON.stringify(clips));
