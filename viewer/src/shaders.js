// The GLSL of the renderer. Colours leave the shaders multiplied by their opacity.
"use strict";

const GLSL_HEADER = `#version 300 es
precision highp float;
precision highp sampler2DShadow;
`;

const GLSL_PAINT = `
uniform vec4 color;
uniform vec3 mapStops[6];
uniform float mapTop; // 0 to paint in one colour
out vec4 pixel;

vec3 paint(float value) {
  if (mapTop <= 0.0) return color.rgb;
  float place = 5.0 * clamp(value / mapTop, 0.0, 1.0);
  int stop = min(int(place), 4);
  return mix(mapStops[stop], mapStops[stop + 1], place - float(stop));
}
`;

const MESH_VERTEX_SHADER = `
layout(location = 0) in vec4 vertex;
layout(location = 1) in vec3 normal;
uniform mat4 model, camera;
uniform float lift; // towards the eye, in clip space
out vec3 local, world, smoothNormal;
out float value;

void main() {
  local = vertex.xyz;
  value = vertex.w;
  world = (model * vec4(local, 1.0)).xyz;
  smoothNormal = mat3(model) * normal;
  gl_Position = camera * vec4(world, 1.0);
  gl_Position.z -= lift * gl_Position.w;
}
`;

const UNLIT_FRAGMENT_SHADER = `${GLSL_PAINT}
in float value;

void main() {
  pixel = vec4(paint(value), 1.0) * color.a;
}
`;

const LIT_FRAGMENT_SHADER = `${GLSL_PAINT}
in vec3 local, world, smoothNormal;
in float value;
uniform vec3 eye, sun;
uniform mat4 sunCamera;
uniform sampler2DShadow shadows;
uniform float shadowTexel; // its size in the world; 0 for no shadows
uniform float isFlat, isQuartered, tintsInside;
uniform vec4 grid; // of a plane: its centre, reach and spacing

float sunlight(vec3 normal) {
  if (shadowTexel == 0.0) return 1.0;
  vec3 place = 0.5 + 0.5 * (sunCamera * vec4(world + 2.5 * shadowTexel * normal, 1.0)).xyz;
  vec2 texel = 0.75 / vec2(textureSize(shadows, 0));
  float lit = 0.0;
  for (int i = 0; i < 4; i++) {
    vec2 offset = vec2(i & 1, i >> 1) * 2.0 - 1.0;
    lit += 0.25 * textureLod(shadows, vec3(place.xy + offset * texel, place.z), 0.0);
  }
  vec3 off = abs(place - 0.5);
  return mix(lit, 1.0, smoothstep(0.45, 0.5, max(off.x, max(off.y, off.z))));
}

void main() {
  vec3 base = paint(value);
  float opacity = color.a;
  if (isQuartered > 0.0) {
    vec3 side = clamp(local / (fwidth(local) + 1e-30), -1.0, 1.0);
    base *= 0.95 + 0.05 * side.x * side.y * (isFlat > 0.0 ? 1.0 : side.z);
  }
  if (grid.w > 0.0) {
    vec2 cell = local.xy / grid.w;
    vec2 gap = abs(fract(cell + 0.5) - 0.5) / fwidth(cell);
    base *= 0.9 + 0.1 * min(min(gap.x, gap.y), 1.0);
    opacity *= 1.0 - smoothstep(0.25, 1.0, distance(local.xy, grid.xy) / grid.z);
  }
  if (isFlat == 0.0) {
    vec3 toEye = normalize(eye - world);
    float pixelSize = length(fwidth(world));
    vec3 facing = normalize(cross(dFdx(world) / pixelSize, dFdy(world) / pixelSize));
    vec3 normal = dot(smoothNormal, smoothNormal) > 0.01 ? normalize(smoothNormal) : facing;
    if (dot(normal, facing) < 0.0) normal = -normal;
    if (tintsInside > 0.0 && !gl_FrontFacing) base = vec3(0.62, 0.42, 0.58);
    float direct = max(dot(normal, sun), 0.0) * sunlight(normal);
    float gleam = pow(max(dot(normal, normalize(sun + toEye)), 0.0), 40.0);
    base *= 0.6 + 0.06 * normal.z + 0.24 * max(dot(normal, toEye), 0.0) + 0.27 * direct;
    base = min(base + 0.12 * gleam * direct, 1.0);
  }
  pixel = vec4(base, 1.0) * opacity;
}
`;

// A stroke is a segment of constant width on the screen, with round ends. One of no length is a dot.
const STROKE_VERTEX_SHADER = `
layout(location = 0) in vec4 start;
layout(location = 1) in vec4 end;
uniform mat4 model, camera;
uniform vec2 halfScreen;
uniform float radius;
out float value;
out vec3 place; // along and across the stroke, and its length, in pixels

void main() {
  vec4 a = camera * model * vec4(start.xyz, 1.0);
  vec4 b = camera * model * vec4(end.xyz, 1.0);
  vec2 span = (b.xy / b.w - a.xy / a.w) * halfScreen;
  float size = length(span);
  vec2 along = size > 1e-3 ? span / size : vec2(1.0, 0.0);
  bool atEnd = gl_VertexID >= 2;
  vec2 corner = (radius + 1.0) * vec2(atEnd ? 1.0 : -1.0, (gl_VertexID & 1) == 0 ? 1.0 : -1.0);
  vec4 tip = atEnd ? b : a;
  vec2 offset = corner.x * along + corner.y * vec2(-along.y, along.x);
  value = atEnd ? end.w : start.w;
  place = vec3(corner.x + (atEnd ? size : 0.0), corner.y, size);
  // A little nearer than it is, so that the surface under it does not cut into it.
  gl_Position = vec4(tip.xy / tip.w + offset / halfScreen, tip.z / tip.w - 4e-4, 1.0);
  if (min(a.w, b.w) <= 0.0) gl_Position = vec4(2.0, 2.0, 2.0, 1.0);
}
`;

const STROKE_FRAGMENT_SHADER = `${GLSL_PAINT}
uniform float radius;
in float value;
in vec3 place;

void main() {
  float gap = length(vec2(place.x - clamp(place.x, 0.0, place.z), place.y));
  pixel = vec4(paint(value), 1.0) * color.a * clamp(radius + 0.5 - gap, 0.0, 1.0);
}
`;
