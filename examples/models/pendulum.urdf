<?xml version="1.0"?>
<!-- A ball on a rod of 0.5 m, which starts level and swings about y. -->
<robot name="pendulum">
  <material name="steel"><color rgba="0.55 0.6 0.65 1"/></material>
  <link name="world"/>
  <link name="bob">
    <inertial>
      <origin xyz="0.5 0 0"/>
      <mass value="2"/>
      <inertia ixx="0.002" iyy="0.002" izz="0.002" ixy="0" ixz="0" iyz="0"/>
    </inertial>
    <visual>
      <origin xyz="0.25 0 0" rpy="0 1.5707963267948966 0"/>
      <geometry><cylinder radius="0.006" length="0.5"/></geometry>
      <material name="steel"/>
    </visual>
    <visual>
      <origin xyz="0.5 0 0"/>
      <geometry><sphere radius="0.05"/></geometry>
      <material name="brass"><color rgba="0.85 0.6 0.2 1"/></material>
    </visual>
    <collision>
      <origin xyz="0.5 0 0"/>
      <geometry><sphere radius="0.05"/></geometry>
    </collision>
  </link>
  <joint name="hinge" type="continuous">
    <parent link="world"/>
    <child link="bob"/>
    <axis xyz="0 1 0"/>
  </joint>
</robot>
