<mujoco model="tabletop">
  <compiler angle="radian"/>
  <option timestep="0.004" integrator="implicitfast" cone="elliptic" impratio="10"/>
  <visual>
    <global offwidth="512" offheight="512"/>
    <!-- No multisampling and no shadows, so that OSMesa is quick and EGL draws the same picture. -->
    <quality offsamples="0" shadowsize="0" numslices="14" numstacks="8" numquads="1"/>
    <headlight ambient=".45 .45 .45" diffuse=".25 .25 .25" specular="0 0 0"/>
  </visual>
  <default>
    <geom solref="0.01 1" friction="1 0.01 0.001"/>
    <default class="shell"><geom contype="0" conaffinity="0" rgba=".62 .64 .68 1"/></default>
    <default class="finger">
      <geom type="box" condim="4" friction="2 0.05 0.001" priority="1" rgba=".4 .42 .46 1" mass="0.04"/>
      <joint type="slide" range="0 0.046" armature="0.1"/>
    </default>
  </default>
  <worldbody>
    <light directional="true" dir=".3 .4 -1" diffuse=".45 .45 .45" specular="0 0 0" castshadow="false"/>
    <body name="table"><geom type="plane" size="1 1 1" group="1"/></body>
    <geom class="shell" type="cylinder" fromto="0 .36 0 0 .36 .46" size=".03"/>
    <body pos="0 .36 .45" gravcomp="1">
      <joint name="shoulder" axis="0 0 1" armature="0.1"/>
      <geom class="shell" type="capsule" fromto="0 0 0 0 -.35 0" size=".016" mass="0.5"/>
      <body pos="0 -.35 0" gravcomp="1">
        <joint name="elbow" axis="0 0 1" armature="0.1"/>
        <geom class="shell" type="capsule" fromto="0 0 0 0 -.35 0" size=".013" mass="0.3"/>
        <body pos="0 -.35 -.45" gravcomp="1">
          <joint name="lift" type="slide" axis="0 0 1" armature="0.5"/>
          <joint name="turn" axis="0 0 1" armature="0.02"/>
          <geom class="shell" type="capsule" fromto="0 0 0 0 0 .38" size=".007" mass="0.1"/>
          <body name="hand" gravcomp="1">
            <joint name="tilt" axis="0 -1 0" armature="0.02"/>
            <geom class="shell" type="capsule" fromto="0 -.05 0 0 .05 0" size=".009" mass="0.1"/>
            <body name="finger" gravcomp="1">
              <joint name="finger" class="finger" axis="0 1 0"/>
              <geom class="finger" pos="0 .004 -.063" size=".011 .004 .063"/>
            </body>
            <body name="thumb" gravcomp="1">
              <joint name="thumb" class="finger" axis="0 -1 0"/>
              <geom class="finger" pos="0 -.004 -.063" size=".011 .004 .063"/>
            </body>
          </body>
        </body>
      </body>
    </body>
    <!-- camera and things -->
  </worldbody>
  <contact><exclude body1="finger" body2="thumb"/></contact>
  <equality><joint joint1="thumb" joint2="finger" solref="0.008 1"/></equality>
  <actuator>
    <position joint="shoulder" kp="1500" kv="60"/>
    <position joint="elbow" kp="750" kv="30"/>
    <position joint="lift" kp="2000" kv="80" forcerange="-25 25"/>
    <position joint="turn" kp="150" kv="6"/>
    <position joint="tilt" kp="150" kv="6"/>
    <position joint="finger" kp="600" kv="24" forcerange="-16 16"/>
  </actuator>
</mujoco>
