// The self-test must find each kind of fault, and blame the right device.
#include "selftest/selftest.h"

#include <gmock/gmock.h>

#include "selftest/temporary_folder.h"
#include "support/faulty_gpu.h"
#include "support/test_device.h"

namespace lockstep::testing {
namespace {

using namespace cli::selftest;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::IsEmpty;
using ::testing::MatchesRegex;

class Selftest : public ::testing::Test {
 protected:
  static Check check_named(std::string_view name) {
    for (const Check& check : all_checks()) {
      if (check.name == name) return check;
    }
    throw std::logic_error("no such check");
  }

  std::vector<std::string> failures_of(const Check& check) {
    return run_checks({&check, 1}, subjects, [&](std::string_view text) { table += text; });
  }

  FaultyMachine machine;
  std::vector<Subject> subjects = {{"cpu", Device::open("cpu")}, {"gpu:0", machine.open("gpu")}};
  const Check chain = check_named("tables in one batch");
  std::string table;
};

TEST_F(Selftest, PassesASoundDevice) {
  EXPECT_THAT(failures_of(chain), IsEmpty());
  EXPECT_THAT(table, MatchesRegex("Check +cpu +gpu:0\ntables in one batch +ok +ok\n"));
}

TEST_F(Selftest, NamesTheFirstDifference) {
  Check check = check_named("select");
  check.has_variants = false;
  check.compute = [](const Device& device, Answer& answer) {
    std::vector<std::uint32_t> keys = {0x50, 0x30, 0x40, 0x10, 0x20};
    sort(device, std::span(keys));
    // The fault flips a bit in the middle of each copy to the host.
    Buffer<std::uint32_t>(device, keys).read(std::span(keys).first(2));
    answer.add("keys", keys);
  };
  Answer right;
  check.compute(subjects[0].device, right);
  check.known_digest = right.digest();
  ASSERT_THAT(failures_of(check), IsEmpty());

  machine.fault = Fault::WrongAnswer;
  EXPECT_THAT(failures_of(check),
              ElementsAre("gpu:0, select: keys: element 1 of 5 is 0x21, but the CPU's is 0x20"));
  EXPECT_THAT(table, MatchesRegex(".*select +ok +FAILED\n"));
}

TEST_F(Selftest, ReportsADevicesError) {
  machine.fault = Fault::Submit;
  EXPECT_THAT(failures_of(chain), ElementsAre("gpu:0, tables in one batch: injected submit fault"));
}

TEST_F(Selftest, FailsEveryDeviceThatAgreesOnAnUnknownAnswer) {
  Check check = chain;
  check.known_digest ^= 1;
  EXPECT_THAT(failures_of(check), ElementsAre(HasSubstr("cpu, tables in one batch: its digest"),
                                              HasSubstr("gpu:0, tables in one batch: its digest")));
}

TEST_F(Selftest, BlamesAWrongCpuAlone) {
  static const Check sound = chain;
  Check check = chain;
  check.compute = [](const Device& device, Answer& answer) {
    sound.compute(device, answer);
    if (device.name() == "cpu") answer.add_number("stray", 1);
  };
  EXPECT_THAT(failures_of(check), ElementsAre(HasSubstr("cpu, tables in one batch: its digest")));
}

TEST_F(Selftest, FailsAGpuThatLeavesItsWorkToTheCpu) {
  const Check idle{"idle", [](const Device&, Answer&) {}, Answer().digest()};
  EXPECT_THAT(failures_of(idle), ElementsAre("gpu:0, idle: no kernel ran on the device"));
}

TEST_F(Selftest, CanTellAFaultyGpuFromAnAbsentOne) {
  const auto faulty = [&] {
    std::vector<bool> flags;
    for (const DeviceInfo& device : machine.list()) flags.push_back(device.faulty);
    return flags;
  };
  EXPECT_THAT(faulty(), ElementsAre(false, false, false));
  machine.fault = Fault::Open;
  EXPECT_THAT(faulty(), ElementsAre(false, false, true));
}

TEST(SelftestAnswer, DescribesDifferencesInBitsAndInLength) {
  const auto answer_of = [](const std::vector<float>& numbers) {
    Answer answer;
    answer.add("x", numbers);
    return answer;
  };
  const Answer on_cpu = answer_of({1, 0, 2});
  EXPECT_EQ(answer_of({1, 0, 2}).first_difference(on_cpu), std::nullopt);
  EXPECT_EQ(answer_of({1, -0.0F, 3}).first_difference(on_cpu),
            "x: element 1 of 3 is 0x80000000, but the CPU's is 0x0");
  EXPECT_EQ(answer_of({1, 0}).first_difference(on_cpu),
            "x: it has 2 elements, but the CPU's has 3");
  EXPECT_NE(answer_of({1, 0, 2, 0}).digest(), on_cpu.digest());
}

TEST(SelftestFolder, StaysOutOfErrors) {
  EXPECT_TRUE(throws(Error::Kind::Io, "<folder>/absent: ", [] {
    with_temporary_folder([](const std::string& folder) { TextInput::file(folder + "/absent"); });
  }));
}

}  // namespace
}  // namespace lockstep::testing
