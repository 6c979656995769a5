// Orders a million particles from back to front, inside a renderer's own command buffer and on its
// own buffers. The commands are recorded once and submitted for each frame.
#include <lockstep/lockstep.h>

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <numeric>
#include <random>
#include <span>
#include <vector>

#include "renderer.h"

namespace {

using example::GpuBuffer;

constexpr std::size_t kParticles = 1'000'000;
constexpr int kFrames = 3;

struct Particle {
  float x, y, z;
};

std::vector<Particle> make_cloud() {
  std::mt19937 random(1);
  std::normal_distribution<float> spread(0, 10);
  std::vector<Particle> cloud(kParticles);
  for (Particle& particle : cloud) particle = {spread(random), spread(random), spread(random)};
  return cloud;
}

// The camera circles the cloud. A renderer would do this in a compute shader.
void write_depths(const std::vector<Particle>& cloud, int frame, std::span<float> depths) {
  const float sine = std::sin(static_cast<float>(frame));
  const float cosine = std::cos(static_cast<float>(frame));
  std::ranges::transform(cloud, depths.begin(),
                         [&](Particle p) { return 100 + p.x * sine + p.z * cosine; });
}

bool is_back_to_front(std::span<const std::uint32_t> order, std::span<const float> depths) {
  std::vector<std::uint32_t> expected(depths.size());
  std::iota(expected.begin(), expected.end(), 0);
  std::ranges::stable_sort(expected, std::greater(), [&](std::uint32_t i) { return depths[i]; });
  return std::ranges::equal(order, expected);
}

void copy(VkCommandBuffer commands, GpuBuffer from, GpuBuffer to, std::size_t bytes) {
  const VkBufferCopy whole{0, 0, bytes};
  vkCmdCopyBuffer(commands, from.handle, to.handle, 1, &whole);
}

bool render_frames() {
  example::Renderer renderer;
  constexpr std::size_t kBytes = kParticles * sizeof(float);
  const GpuBuffer depths_in = renderer.staging_buffer(kBytes);
  const GpuBuffer depth_buffer = renderer.device_buffer(kBytes);
  const GpuBuffer index_buffer = renderer.device_buffer(kBytes);
  const GpuBuffer order_out = renderer.staging_buffer(kBytes);

  const lockstep::Device device =
      lockstep::adopt_vulkan({.instance = renderer.instance,
                              .physical_device = renderer.physical_device,
                              .device = renderer.device,
                              .queue = renderer.queue,
                              .queue_family = renderer.queue_family,
                              .subgroup_size_control = renderer.has_subgroup_size_control});
  const auto depths =
      lockstep::Buffer<float>::wrap_vulkan(device, {depth_buffer.handle}, kParticles);
  auto order =
      lockstep::Buffer<std::uint32_t>::wrap_vulkan(device, {index_buffer.handle}, kParticles);
  const auto depth_sort = [&](lockstep::Batch& batch) {
    lockstep::argsort(batch, depths, order, {.descending = true});
  };

  const std::size_t scratch_size = lockstep::scratch_bytes(device, depth_sort);
  auto scratch = lockstep::Buffer<std::byte>::wrap_vulkan(
      device, {renderer.device_buffer(scratch_size).handle}, scratch_size);

  VkCommandBuffer frame_commands = renderer.record([&](VkCommandBuffer commands) {
    copy(commands, depths_in, depth_buffer, kBytes);
    lockstep::record_vulkan(device, commands, scratch, depth_sort);
    // A renderer would bind the index buffer here, and draw.
    copy(commands, index_buffer, order_out, kBytes);
  });

  const std::vector<Particle> cloud = make_cloud();
  const std::span frame_depths(static_cast<float*>(depths_in.mapped), kParticles);
  const std::span frame_order(static_cast<const std::uint32_t*>(order_out.mapped), kParticles);
  for (int frame = 0; frame < kFrames; ++frame) {
    write_depths(cloud, frame, frame_depths);
    renderer.submit_and_wait(frame_commands);
    lockstep::check_recorded(scratch);
    const bool right = is_back_to_front(frame_order, frame_depths);
    std::printf("frame %d: %zu particles %s\n", frame, kParticles,
                right ? "from back to front" : "OUT OF ORDER");
    if (!right) return false;
  }
  return true;
}

}  // namespace

int main() {
  try {
    return render_frames() ? 0 : 1;
  } catch (const std::exception& error) {
    std::fprintf(stderr, "depth_sort: %s\n", error.what());
    return 2;
  }
}
