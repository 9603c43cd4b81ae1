<?xml version="1.0" encoding="utf-8"?>
<testsuites name="pytest tests">
  <testsuite name="pytest" errors="0" failures="1" skipped="0" tests="2">
    <testcase classname="loans.test_export" name="test_a_row_for_each_loan" />
    <testcase classname="loans.test_export" name="test_the_header_alone">
      <failure message="AssertionError: there is no header" />
    </testcase>
  </testsuite>
</testsuites>
